from typing import Any

from analysis.predictors.active_model import usable_models
from analysis.scores.models import ScoreSet
from annotation.models import Study
from howhard import storage
from howhard.accounts.models import User
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress

SHOWN_CLASSES = 200


@job_task("inspect_study", Queue.MODEL)
def inspect(progress: Progress, study_id: int, place: str, for_user: int) -> dict[str, Any]:
    from analysis.inspections.studies import active_scores, inspect_study, predictor_for

    progress("Reading the scores", 0, 1)
    score_set, collection, scores = active_scores(study := Study.objects.get(pk=study_id))
    predictor = predictor_for(score_set, usable_models(User.objects.get(pk=for_user)))
    inspection = inspect_study(score_set, collection, scores, predictor, progress)
    storage.store(place, inspection.html().encode())
    return _source(study, score_set) | {"summary": inspection.summary, "warnings": inspection.warnings}


@job_task("split_study", Queue.LONG)
def split(progress: Progress, study_id: int, place: str, levels: int, balance: str) -> dict[str, Any]:
    from analysis.evaluation.splitting.split import split_of
    from analysis.inspections.studies import active_scores

    progress("Splitting", 0, 1)
    score_set, collection, scores = active_scores(study := Study.objects.get(pk=study_id))
    found = split_of(collection, scores, levels, balance)
    storage.store(place, "".join(["\ufeff", *found.csv()]).encode())
    uneven = found.balance.loc[(found.balance.max(axis=1) - found.balance.min(axis=1)).nlargest(SHOWN_CLASSES).index]
    return _source(study, score_set) | {
        "summary": f"{found.headline()} {scores.about}",
        "levels": found.about_levels(),
        "balance": [[name, counts.tolist()] for name, counts in uneven.sort_index().iterrows()],
        "more_classes": len(found.balance) - len(uneven),
        "notes": found.notes,
    }


def _source(study: Study, score_set: ScoreSet) -> dict[str, Any]:
    """By which a page knows that the study has changed since."""
    return {"score_set": score_set.pk, "origin": score_set.origin, "labels_version": study.labels_version}
