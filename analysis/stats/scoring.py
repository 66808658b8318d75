"""From responses to one score an image."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import Any

import pandas as pd

from analysis.stats.cleaning import CleaningSettings, Removal, clean
from analysis.stats.model_method import ModelSettings, model_scores
from analysis.stats.paper_method import PaperSettings, paper_scores
from analysis.stats.responses import checked
from howhard.errors import HowhardError

SETTINGS: dict[str, type[CleaningSettings]] = {"paper": PaperSettings, "model": ModelSettings}
METHODS = tuple(SETTINGS)
DEFAULT_METHOD = "model"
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

    `responses` has the columns `annotator`, `image`, `rt_ms` and, optionally, `correct`, `true_answer`, `position` and
    `sitting`. `method` is "model" or "paper". The settings are `penalty`, `max_seconds`, `min_answers`, `few_answers`,
    `slow_mean_seconds`, `min_accuracy` and, for the paper's method, `shift`. The result has the columns `image`,
    `score`, `answers`, `wrong` and, from the model, `standard_error`; its `attrs` hold the settings, the counts and
    what each cleaning rule removed.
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
    kept, removals, dropped = clean(checked(responses), chosen)
    scores, figures = _SCORERS[method](kept, chosen)
    counts = {"responses": len(kept), "annotators": kept["annotator"].nunique(), **figures}
    return ScoringRun(method, kept, scores, asdict(chosen), removals, counts, dropped.set_axis(responses.index))
