"""Starting and cancelling jobs, and starting them again when a message or a worker was lost."""

import logging
import time
from contextvars import ContextVar
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from howhard.celery import app
from howhard.jobs.broker import connected_broker
from howhard.jobs.clock import recent
from howhard.jobs.models import Job
from howhard.jobs.registry import Task
from howhard.jobs.uploads import discard_uploads

logger = logging.getLogger(__name__)
SILENCE = timedelta(seconds=30)
SECOND_LOOK_SECONDS = 3
MAX_MISHAPS = 3
CURRENT_JOB: ContextVar[UUID | None] = ContextVar("current_job", default=None)
RUN_JOB = "run_job"
"""The one Celery task. Its message holds a job's id, and the row says what to do."""


def enqueue(
    task: Task, subject: str = "", user_id: int | None = None, part_of: UUID | None = None, **arguments: Any
) -> Job:
    """Queues a job, or returns the same one if it is still waiting, as after a second click on a button."""
    description = {"task": task.name, "subject": subject, "arguments": arguments, "started_by_id": user_id}
    with transaction.atomic():
        if waiting := Job.objects.filter(**description, state=Job.State.QUEUED).first():
            return waiting
        job = Job(**description, queue=task.queue, part_of=part_of, heartbeat_at=Now())
        # Pages show a subject's newest job, which this one must be even if the clock has been set back.
        if subject and (last := jobs_of(task, subject).aggregate(at=Max("created_at"))["at"]):
            job.created_at = max(job.created_at, last + timedelta(microseconds=1))
        job.save(force_insert=True)
        transaction.on_commit(lambda: _send(job))
    return job


def jobs_of(task: Task, subject: str) -> QuerySet[Job]:
    """A task's jobs on one subject, newest first."""
    return Job.objects.filter(task=task.name, subject=subject)


def cancel(job: Job) -> None:
    """Cancels a job that is not over. A running one stops at its next report, or else the watchdog ends it."""
    if (
        _unfinished()
        .filter(Q(pk=job.pk) | Q(part_of=job.pk))
        .update(state=Job.State.CANCELLED, ended_at=timezone.now())
    ):
        discard_uploads(job)
    job.refresh_from_db()


def give_up(failed: Job) -> None:
    """For a failed job that is not to be tried again, and so needs its uploads no longer."""
    Job.objects.filter(pk=failed.pk).update(state=Job.State.CANCELLED, ended_at=timezone.now())
    transaction.on_commit(lambda: discard_uploads(failed))


def revive_silent_jobs() -> None:
    """Queue again each job whose heartbeat stopped, and send again each one that no worker has picked up."""
    silent = _unfinished().exclude(recent("heartbeat_at", SILENCE))
    jobs = list(silent.order_by("created_at"))
    if any(job.state == Job.State.RUNNING for job in jobs):
        time.sleep(SECOND_LOOK_SECONDS)  # just after the clock is set, a living job looks silent until its next beat
    for job in jobs:
        still_silent = silent.filter(pk=job.pk, state=job.state)
        if job.state == Job.State.RUNNING:
            cause = f"its worker died {MAX_MISHAPS} times while running it; the machine may be short of memory"
            try_again(job, still_silent, cause)
        elif still_silent.update(heartbeat_at=Now()):
            _send(job)


def try_again(job: Job, row: QuerySet[Job], cause: str) -> None:
    """Queues a job again after its worker or the database failed. After too many such mishaps it fails with `cause`."""
    if job.mishaps + 1 < MAX_MISHAPS:
        # After a second one it waits to be sent again, or a disk that is full for a moment would use up its tries.
        hand_back(job, row, at_once=not job.mishaps, mishaps=job.mishaps + 1)
    else:
        row.update(state=Job.State.FAILED, error=cause, mishaps=MAX_MISHAPS, ended_at=timezone.now())


def hand_back(job: Job, row: QuerySet[Job], at_once: bool = True, step: str = "", **changes: int) -> None:
    """Puts a running job back in its queue. `row` finds the job only while nobody else has taken it."""
    if row.update(state=Job.State.QUEUED, heartbeat_at=Now(), step=step, done=0, total=0, **changes) and at_once:
        _send(job)


def _unfinished() -> QuerySet[Job]:
    return Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])


def _send(job: Job) -> None:
    try:
        with connected_broker() as broker:
            app.send_task(RUN_JOB, [str(job.pk)], queue=job.queue, connection=broker, retry=False)
    except Exception as error:  # each transport raises its own kinds, and the job is safe in its row
        logger.warning("Job %s will be sent again: the broker failed (%s)", job.pk, error)
