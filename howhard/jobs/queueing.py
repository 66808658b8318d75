"""Starting jobs, and starting them again when a message or a worker was lost."""

import logging
from datetime import timedelta
from typing import Any

from celery import Task
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from howhard.celery import app
from howhard.jobs.models import Job, Queue

logger = logging.getLogger(__name__)
SILENCE = timedelta(seconds=30)
MAX_ATTEMPTS = 3


def enqueue(task: Task, subject: str = "", user_id: int | None = None, **arguments: Any) -> Job:
    """A second click on a button gets the job that the first one queued."""
    description = {"task": task.name, "subject": subject, "arguments": arguments, "started_by_id": user_id}
    with transaction.atomic():
        if waiting := Job.objects.filter(**description, state=Job.State.QUEUED).first():
            return waiting
        job = Job.objects.create(**description, queue=task.job_queue)
        transaction.on_commit(lambda: _send(job))
    return job


def jobs_of(task: Task, subject: str) -> QuerySet[Job]:
    """Newest first."""
    return Job.objects.filter(task=task.name, subject=subject)


def revive_silent_jobs() -> None:
    """Queue again each job whose heartbeat stopped, and send again each one that no worker has picked up."""
    now = timezone.now()
    silent = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING], heartbeat_at__lt=now - SILENCE)
    for job in silent:
        still_silent = silent.filter(pk=job.pk)
        if job.attempt >= MAX_ATTEMPTS:
            cause = f"its worker died {MAX_ATTEMPTS} times while running it; the machine may be short of memory"
            still_silent.update(state=Job.State.FAILED, error=cause, ended_at=now)
        elif still_silent.update(state=Job.State.QUEUED, heartbeat_at=now):
            _send(job)


def prepare_embedded_broker() -> None:
    """Its tables are made on first use, and workers that start together would race to make them."""
    with app.connection_for_write() as broker:
        if broker.transport.driver_type == "sql":
            for queue in Queue.values:
                broker.default_channel.queue_declare(queue)


def _send(job: Job) -> None:
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            app.send_task(job.task, [str(job.pk)], queue=job.queue, connection=broker, retry=False)
    except Exception as error:  # each transport raises its own kinds, and the job is safe in its row
        logger.warning("Job %s will be sent again: the broker failed (%s)", job.pk, error)
