"""Making a study's score sets, and choosing among them."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd
from django.db import transaction

from analysis.frames import responses_frame
from analysis.freshness import answers_version
from analysis.models import Score, ScoreSet
from analysis.stats.reliability import reliability_of
from analysis.stats.scoring import DEFAULT_METHOD, run_scoring
from annotation.collecting.absence import settle_absent
from annotation.models import Study
from annotation.studies import lock_study
from howhard.errors import HowhardError


def score_study(study: Study, method: str = DEFAULT_METHOD, **settings: Any) -> ScoreSet:
    settle_absent()
    version = answers_version(study)  # first, so that an answer which comes meanwhile marks the set out of date
    responses = responses_frame(study)
    if responses.empty:
        raise HowhardError(f"the study {study.slug} has no responses to score yet")
    run = run_scoring(responses, method, **settings)
    if run.scores.empty:
        causes = "; ".join(f"{item.description}: {item.responses}" for item in run.removals if item.responses)
        raise HowhardError(f"none of the {len(responses)} responses is left to score ({causes})")
    score_set = ScoreSet(
        study=study,
        method=method,
        simulated=study.simulated,
        answers_version=version,
        settings=run.settings,
        removed=[asdict(removal) for removal in run.removals],
        counts=run.counts,
        reliability=reliability_of(run),
    )
    return save_score_set(score_set, run.scores)


@transaction.atomic
def save_score_set(score_set: ScoreSet, scores: pd.DataFrame) -> ScoreSet:
    """`scores` has a column of image names, and columns named as the fields of Score."""
    image_id = dict(score_set.study.images.values_list("name", "pk"))
    score_set.counts["images"] = len(scores)
    score_set.save()
    rows = (Score(score_set=score_set, image_id=image_id[row.pop("image")], **row) for row in scores.to_dict("records"))
    Score.objects.bulk_create(rows, batch_size=2000)
    return score_set


def active_score_set(study: Study) -> ScoreSet:
    if score_set := study.score_sets.active():
        return score_set
    raise HowhardError(f"the study {study.slug} has no scores yet; score its answers, or import scores")


def score_sets_to_compare(study: Study, query: Mapping[str, Any]) -> tuple[ScoreSet, ScoreSet] | None:
    """The two that `query` names as first and second; by default, the newest other one and the active one."""
    by_id = {str(score_set.pk): score_set for score_set in study.score_sets.all()}
    second = by_id.get(query.get("second", "")) or study.score_sets.active()
    first = by_id.get(query.get("first", "")) or next((each for each in by_id.values() if each != second), None)
    return (first, second) if first and second else None


@transaction.atomic
def choose_score_set(study: Study, score_set: ScoreSet | None) -> None:
    """With None, the newest is active again."""
    lock_study(study)
    study.score_sets.update(chosen=False)
    if score_set:
        study.score_sets.filter(pk=score_set.pk).update(chosen=True)
