"""What a model's card says by itself. Django's models import this, so it loads nothing."""

from collections.abc import Mapping
from typing import Any


def worse_than_the_mean(card: Mapping[str, Any]) -> str:
    """A warning for a model whose scores are of no use, or else nothing."""
    if card["test_mse"] < card["test_mse_of_the_mean"]:
        return ""
    return (
        "This model did no better on its test photos than giving every photo the mean score: "
        "its mean squared error is {test_mse:.3f}, against {test_mse_of_the_mean:.3f}.".format(**card)
    )


def scale_in_words(percentile: float, card: Mapping[str, Any]) -> str:
    """Such as "harder than 80% of everyday photos", from a prediction's percentile and its model's card."""
    among = "everyday photos" if card.get("recipe") == "bundled" else "the photos that this model learned from"
    return f"easier than 99% of {among}" if percentile < 1 else f"harder than {min(round(percentile), 99)}% of {among}"
