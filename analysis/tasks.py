"""Celery tasks. They take ids, and import the heavy libraries only in the worker that runs them."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef

from analysis.models import ScoreSet, StoredModel
from annotation.collecting.lifecycle import is_complete
from annotation.models import Study
from howhard import storage
from howhard.jobs.models import Queue
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.running import job_task
from howhard.progress import Progress


@job_task(Queue.QUICK)
def score(progress: Progress, study_id: int, **settings: Any) -> dict[str, Any]:
    from analysis.findings import warm_up
    from analysis.score_sets import score_study

    study = Study.objects.get(pk=study_id)
    progress("Scoring", 0, 2)
    score_set = score_study(study, **settings)
    progress("Updating the dashboards", 1, 2)
    warm_up(study)
    return {"score_set": score_set.pk}


@job_task(Queue.LONG)
def train(progress: Progress, study_id: int, **options: Any) -> dict[str, Any]:
    from analysis.training import train_predictor

    return {"model": train_predictor(Study.objects.get(pk=study_id), progress=progress, **options).pk}


@job_task(Queue.PREDICT)
def predict(progress: Progress, uploads: list[list[str]], model_id: int | None) -> dict[str, Any]:
    """`uploads` pairs each photo's name with its place in storage, from which it is then deleted."""
    from predictor.inference import NamedPhoto, predict_each
    from predictor.model import Model

    try:
        stored = StoredModel.objects.get(pk=model_id) if model_id else None
        model = Model.from_bytes(storage.read(stored.file_name), str(stored)) if stored else Model.load()
        progress("Predicting", 0, len(uploads))
        photos = [NamedPhoto(name, name, partial(storage.read, place)) for name, place in uploads]
        predictions = [prediction._asdict() for prediction in predict_each(photos, model)]
    finally:
        for _, place in uploads:
            default_storage.delete(place)
    return {"model": model_id, "simulated": model.card["simulated"], "predictions": predictions}


def score_finished_studies() -> None:
    """A study that has just filled up gets its first scores unasked."""
    own_scores = ScoreSet.objects.filter(study=OuterRef("pk")).exclude(method=ScoreSet.Method.IMPORTED)
    for study in Study.objects.filter(~Exists(own_scores), state=Study.State.OPEN):
        if is_complete(study) and not jobs_of(score, study.job_subject).exists():
            enqueue(score, study.job_subject, study_id=study.pk)
