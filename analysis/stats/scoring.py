"""From responses to one score an image."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import pandas as pd

from analysis.stats.cleaning import Removal, clean
from analysis.stats.paper_method import PaperSettings, paper_scores
from analysis.stats.responses import checked
from howhard.errors import HowhardError

METHODS = ("paper",)
DEFAULT_METHOD = "paper"


@dataclass(frozen=True)
class ScoringRun:
    scores: pd.DataFrame
    settings: dict[str, Any]
    removals: list[Removal]
    counts: dict[str, int]


def score(responses: pd.DataFrame, method: str = DEFAULT_METHOD, **settings: Any) -> pd.DataFrame:
    """Score each image from people's response times; higher is harder.

    `responses` has the columns `annotator`, `image`, `rt_ms` and, optionally, `correct`. The settings are `shift`,
    `penalty`, `max_seconds`, `min_answers`, `few_answers` and `slow_mean_seconds`. The result has the columns `image`,
    `score`, `answers` and `wrong`; its `attrs` hold the settings and what each cleaning rule removed.
    """
    run = run_scoring(responses, method, **settings)
    run.scores.attrs = {"settings": run.settings, "removed": [asdict(removal) for removal in run.removals]}
    return run.scores


def run_scoring(responses: pd.DataFrame, method: str = DEFAULT_METHOD, **settings: Any) -> ScoringRun:
    if method not in METHODS:
        raise HowhardError(f"there is no scoring method {method!r}; choose from {', '.join(METHODS)}")
    if unknown := settings.keys() - {field.name for field in fields(PaperSettings)}:
        raise HowhardError(f"there is no scoring setting named {min(unknown)!r}")
    chosen = PaperSettings(**settings)
    kept, removals = clean(checked(responses), chosen)
    scores, floored = paper_scores(kept, chosen)
    counts = {"responses": len(kept), "annotators": kept["annotator"].nunique(), "raised_to_floor": floored}
    return ScoringRun(scores, asdict(chosen), removals, counts)
