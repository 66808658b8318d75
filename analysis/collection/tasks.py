from typing import Any

from analysis.scores.tasks import PREDICTING, scored
from annotation.models import Study
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress


@job_task(PREDICTING, Queue.MODEL)
def predict_scores(
    progress: Progress, study_id: int, quality: str = "default", model_id: int | None = None, use: bool = False
) -> dict[str, Any]:
    from analysis.collection.predicting import predict_study, predictor_of

    progress("Loading the model", 0, 1)
    study = Study.objects.get(pk=study_id)
    score_set = predict_study(study, predictor_of(quality, model_id), use, progress)
    scored.send(Study, study=study)
    return {"score_set": score_set.pk, "is_active": score_set.is_active}


@job_task("choose_photos", Queue.MODEL)
def choose_photos(progress: Progress, study_id: int, photos: int, quality: str | None = None) -> None:
    from analysis.collection import choosing

    choosing.choose_photos(Study.objects.get(pk=study_id), photos, quality, progress)
