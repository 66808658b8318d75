from dataclasses import asdict
from typing import Any

from django.core.files.storage import default_storage

from analysis.batches.files import delete_files
from analysis.batches.models import Batch
from annotation.models import Study
from howhard import storage
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.queueing import enqueue
from howhard.jobs.registry import job_task
from howhard.jobs.uploads import delete_uploads
from howhard.progress import Progress

SHOWN_NOTES = 20


@job_task("score_batch", Queue.PREDICT)
def score(progress: Progress, batch_id: int) -> None:
    """Scores a few photos, and queues itself again for the rest."""
    from analysis.batches.scoring import score_some

    if batch := Batch.objects.filter(pk=batch_id, stopped=False).first():
        score_some(batch, progress)
        go_on_scoring(batch_id)


@job_task("add_zip_to_batch", Queue.LONG)
def add_zip(progress: Progress, batch_id: int, place: str, name: str) -> dict[str, Any]:
    from analysis.batches import adding

    if not default_storage.exists(place):
        raise HowhardError(f"{name} is no longer here; add it again")
    try:
        with default_storage.open(place) as source:
            outcome = adding.add_zip(_batch(batch_id), source, name, progress)
    except HowhardError:  # after an outage, another attempt needs it
        delete_uploads(place)
        raise
    go_on_scoring(batch_id)
    delete_uploads(place)
    return asdict(outcome) | {"notes": _first_of(outcome.notes)}


@job_task("report_on_batch", Queue.LONG)
def report(progress: Progress, batch_id: int, place: str, version: str) -> None:
    from analysis.batches.downloads import report_of, version_of
    from analysis.batches.scorers import scorer_of

    page = report_of(batch := _batch(batch_id), scorer := scorer_of(batch), progress)
    if version_of(batch, scorer) != version:
        raise HowhardError("the batch changed while its report was made; make it again")
    storage.store(place, page.encode())


@job_task("batch_to_study", Queue.LONG)
def make_study(progress: Progress, batch_id: int, study_id: int, choice: str) -> dict[str, Any]:
    from analysis.batches.into_study import fill_study
    from analysis.batches.scorers import scorer_named

    batch, study = _batch(batch_id), Study.objects.filter(pk=study_id).first()
    if not (study and (scorer := scorer_named(batch.user, choice))):
        raise HowhardError("the study, or the model that scored the batch, is no longer there")
    return {"notes": _first_of(fill_study(study, batch, scorer, progress))}


@job_task("delete_batch_files", Queue.LONG)
def delete_batch_files(progress: Progress, file_names: list[str]) -> None:
    for done, name in enumerate(file_names):
        progress("Deleting the photos", done, len(file_names))
        delete_files([name])


def go_on_scoring(batch_id: int) -> None:
    from analysis.batches.scorers import scorer_of
    from analysis.batches.scoring import waiting

    batch = Batch.objects.filter(pk=batch_id, stopped=False).first()
    if batch and waiting(batch, scorer_of(batch)).exists():
        enqueue(score, batch.job_subject, batch.user_id, batch_id=batch_id)


def _batch(batch_id: int) -> Batch:
    if not (batch := Batch.objects.filter(pk=batch_id).first()):
        raise HowhardError("the batch has been cleared")
    return batch


def _first_of(notes: list[str]) -> list[str]:
    return notes[:SHOWN_NOTES] + [f"And {len(notes) - SHOWN_NOTES:,} more."] * (len(notes) > SHOWN_NOTES)
