"""The paper's rules for dropping responses (Ionescu et al., CVPR 2016, section 2.1), with a record of each."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from howhard.errors import HowhardError

LEFT_OUT = {
    "practice": "Practice",
    "retired": "The question was retired",
    "untrusted": "Annotator is not trusted",
}


def setting(default: Any, about: str) -> Any:
    """A field that the command and the scoring form both offer."""
    return field(default=default, metadata={"help": about})


@dataclass(frozen=True)
class CleaningSettings:
    max_seconds: float = setting(20.0, "longer times are dropped")
    min_answers: int = setting(3, "annotators with fewer are dropped")
    few_answers: int = setting(10, "annotators with fewer are dropped if they are also slow")
    slow_mean_seconds: float = setting(10.0, "a mean above this counts as slow")
    min_accuracy: float = setting(0.0, "annotators whose accuracy is not above this are dropped; 0 keeps all")

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not (math.isfinite(value) and value >= 0):
                raise HowhardError(f"the setting {name} must be a number, 0 or more; got {value}")
        if self.min_accuracy >= 1:
            raise HowhardError(f"the setting min_accuracy is a share below 1, such as 0.9; got {self.min_accuracy}")


@dataclass(frozen=True)
class Removal:
    rule: str
    description: str
    responses: int
    annotators: int
    """How many people this rule left with no responses."""


def remove(responses: pd.DataFrame, unwanted: pd.Series, rule: str, description: str) -> tuple[pd.DataFrame, Removal]:
    kept = responses[~unwanted]
    people_lost = responses["annotator"].nunique() - kept["annotator"].nunique()
    return kept, Removal(rule, description, len(responses) - len(kept), people_lost)


def clean(responses: pd.DataFrame, settings: CleaningSettings) -> tuple[pd.DataFrame, list[Removal], pd.Series]:
    """Apply the rules in order; each sees only what the ones before it kept. The series names each row's rule."""

    def of_annotator(frame: pd.DataFrame, statistic: str, column: str = "rt_ms") -> pd.Series:
        return frame.groupby("annotator", observed=True)[column].transform(statistic)

    rules: dict[str, tuple[str, Callable[[pd.DataFrame], pd.Series]]] = {
        reason: (LEFT_OUT.get(reason, reason), partial(_is_left_out, reason=reason))
        for reason in sorted(set(responses["left_out"].unique()) - {""})
    }
    rules["no_time"] = ("No time recorded", lambda f: f["rt_ms"].isna())
    if settings.min_accuracy:
        rules["low_accuracy"] = (
            f"Annotator's accuracy is not above {settings.min_accuracy * 100:g}%",
            lambda f: of_annotator(f, "mean", "correct") <= settings.min_accuracy,
        )
    rules |= {
        "too_slow": (f"Time over {settings.max_seconds:g} s", lambda f: f["rt_ms"] > settings.max_seconds * 1000),
        "too_few_answers": (
            f"Annotator has fewer than {settings.min_answers} answers",
            lambda f: of_annotator(f, "size") < settings.min_answers,
        ),
        "few_and_slow": (
            f"Annotator has fewer than {settings.few_answers} answers and a mean over {settings.slow_mean_seconds:g} s",
            lambda f: (
                (of_annotator(f, "size") < settings.few_answers)
                & (of_annotator(f, "mean") > settings.slow_mean_seconds * 1000)
            ),
        ),
        "no_spread": (
            "Annotator's times are all equal, so they cannot be normalised",
            lambda f: of_annotator(f, "min") == of_annotator(f, "max"),
        ),
    }
    removals, dropped = [], pd.Series("", index=responses.index, dtype=object)
    for rule, (description, find) in rules.items():
        unwanted = find(responses)
        dropped[responses.index[unwanted]] = rule
        responses, removal = remove(responses, unwanted, rule, description)
        removals.append(removal)
    return responses, removals, dropped


def _is_left_out(responses: pd.DataFrame, reason: str) -> pd.Series:
    return responses["left_out"] == reason
