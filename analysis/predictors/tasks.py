from collections.abc import Sequence
from typing import Any

from analysis.predictors.models import StoredModel
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.queueing import enqueue
from howhard.jobs.registry import job_task
from howhard.jobs.uploads import delete_uploads
from howhard.progress import Progress
from predictor.recipes import DEFAULT_RECIPE


@job_task("train", Queue.MODEL)
def train(
    progress: Progress, study_id: int, preset: str = DEFAULT_RECIPE, active: Sequence[int] = (), **options: Any
) -> dict[str, Any]:
    """`preset` is the recipe, by the name that stored jobs give it. It is tested beside the `active` models."""
    from analysis.predictors.training import train_predictor
    from predictor.verdict import MIN_PHOTOS

    stored = train_predictor(study := Study.objects.get(pk=study_id), progress, recipe=preset, **options)
    if len(stored.test_predictions) >= MIN_PHOTOS:  # a job of its own, so that trying it again trains nothing again
        device = options.get("device", "auto")
        enqueue(head_to_head, study.job_subject, model_id=stored.pk, active=list(active), device=device)
    return {"model": stored.pk}


@job_task("test_models", Queue.MODEL)
def head_to_head(progress: Progress, model_id: int, active: Sequence[int] = (), **options: Any) -> dict[str, Any]:
    from analysis.predictors.head_to_head import HeadToHead

    stored, beside = StoredModel.objects.get(pk=model_id), StoredModel.objects.filter(pk__in=active)
    HeadToHead(stored.study, progress=progress, **options).test_both_ways(stored, list(beside))
    return {"model": model_id}


@job_task("predict", Queue.PREDICT)
def predict(
    progress: Progress, uploads: list[list[str]], model_id: int | None, maps: bool = False, quality: str = "default"
) -> dict[str, Any]:
    """Scores `uploads`, which pairs each photo's name with its place in storage, and then deletes them."""
    from analysis.predictors.predicting import predict_uploads

    places = [place for _, place in uploads]
    try:
        result = predict_uploads(uploads, model_id, maps, quality, progress)
    except HowhardError:  # after an outage, another attempt needs them
        delete_uploads(*places)
        raise
    delete_uploads(*places)
    return result
