"""Amounts of clicks in words."""

from collections import Counter

from analysis.concepts.models import Kind

_NOUNS = {Kind.CLICK: "click{s}", Kind.IMPRESSION: "impression{s}", Kind.MISFIT: "mark{s} that a photo does not fit"}


def amounts(by_kind: Counter[str]) -> str:
    said = (
        f"{count:,} {noun.format(s='s' * (count != 1))}" for kind, noun in _NOUNS.items() if (count := by_kind[kind])
    )
    return " and ".join(said) or "no clicks"
