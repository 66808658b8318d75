"""From responses to one score an image."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import Any

import pandas as pd

from analysis.stats.cleaning import Cleaning, CleaningSettings, Removal, paper_cleaning
from analysis.stats.model_cleaning import model_cleaning, spread_rules
from analysis.stats.model_method import ModelSettings, model_scores
from analysis.stats.paper_method import PaperSettings, paper_scores
from analysis.stats.responses import checked
from howhard.errors import HowhardError

SETTINGS: dict[str, type[CleaningSettings]] = {"paper": PaperSettings, "model": ModelSettings}
METHODS = tuple(SETTINGS)
DEFAULT_METHOD = "model"
_CLEANERS: dict[str, Callable[[pd.DataFrame, Any], Cleaning]] = {"paper": paper_cleaning, "model": model_cleaning}
_SCORERS: dict[str, Callable[[pd.DataFrame, Any], tuple[pd.DataFrame, dict[str, float]]]] = {
    "paper": paper_scores,
    "model": model_scores,
}


@dataclass(frozen=True)
class ScoringRun:
    method: str
    kept: pd.DataFrame
    """The responses that cleaning left."""
    scores: pd.DataFrame
    settings: dict[str, Any]
    removals: list[Removal]
    counts: dict[str, float]
    dropped: pd.Series
    """For each input row, under its own index, the rule that dropped it, or "" where it counted."""


def score(responses: pd.DataFrame, method: str = DEFAULT_METHOD, **settings: Any) -> pd.DataFrame:
    """Score each image from people's response times; higher is harder.

    `responses` has the columns `annotator`, `image`, `rt_ms` and, optionally, `correct`, `at_least_ms`, `true_answer`,
    `position`, `sitting`, `too_quick` and `impossibly_long`. `method` is "model" or "paper". The settings are
    `penalty`, `max_seconds`, `min_answers`, `few_answers`, `slow_mean_seconds`, `min_accuracy` and, for the paper's
    method, `shift`. The result has the columns `image`, `score`, `answers`, `wrong` and, from the model,
    `standard_error`; its `attrs` hold the settings, the counts and what each cleaning rule removed.
    """
    run = run_scoring(responses, method, **settings)
    removed = [asdict(removal) for removal in run.removals]
    run.scores.attrs = {"settings": run.settings, "counts": run.counts, "removed": removed}
    return run.scores


def run_scoring(responses: pd.DataFrame, method: str = DEFAULT_METHOD, **settings: Any) -> ScoringRun:
    if method not in METHODS:
        raise HowhardError(f"there is no scoring method {method!r}; choose from {', '.join(METHODS)}")
    if unknown := settings.keys() - {field.name for field in fields(SETTINGS[method])}:
        raise HowhardError(f"there is no scoring setting named {min(unknown)!r} for the method {method!r}")
    chosen = SETTINGS[method](**settings)
    cleaning = _CLEANERS[method](checked(responses), chosen)
    kept, dropped = cleaning.kept, cleaning.dropped.set_axis(responses.index)
    scores, figures = _SCORERS[method](kept, chosen)
    counts = {"responses": len(kept), "annotators": kept["annotator"].nunique(), **figures}
    return ScoringRun(method, kept, scores, asdict(chosen), cleaning.removals, counts, dropped)


def score_part(run: ScoringRun, part: pd.DataFrame) -> pd.Series:
    """Scores by image from some of `run.kept`. People were judged on all their answers, and are not judged again."""
    settings = SETTINGS[run.method](**run.settings | {"min_answers": 0, "few_answers": 0, "min_accuracy": 0})
    cleaning = Cleaning(part).apply(spread_rules(settings)) if run.method == "model" else paper_cleaning(part, settings)
    return _SCORERS[run.method](cleaning.kept, settings)[0].set_index("image")["score"]
