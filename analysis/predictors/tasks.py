from typing import Any

from annotation.models import Study
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.jobs.uploads import delete_uploads
from howhard.progress import Progress
from predictor.recipes import DEFAULT_RECIPE


@job_task("train", Queue.MODEL)
def train(progress: Progress, study_id: int, preset: str = DEFAULT_RECIPE, **options: Any) -> dict[str, Any]:
    """`preset` is the recipe, by the name that stored jobs give it."""
    from analysis.predictors.training import train_predictor

    return {"model": train_predictor(Study.objects.get(pk=study_id), progress, recipe=preset, **options).pk}


@job_task("predict", Queue.PREDICT)
def predict(progress: Progress, uploads: list[list[str]], model_id: int | None, maps: bool = False) -> dict[str, Any]:
    """Scores `uploads`, which pairs each photo's name with its place in storage, and then deletes them."""
    from analysis.predictors.predicting import predict_uploads

    places = [place for _, place in uploads]
    try:
        result = predict_uploads(uploads, model_id, maps, progress)
    except HowhardError:  # after an outage, another attempt needs them
        delete_uploads(*places)
        raise
    delete_uploads(*places)
    return result
