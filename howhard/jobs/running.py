"""The worker's side of a job: claim it, keep its heartbeat going, and record how it ended."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from celery import Task
from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from howhard.celery import app
from howhard.errors import HowhardError
from howhard.jobs.models import Job, Queue

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 1.0


class JobLost(Exception):
    """The job was given to another worker, so this one must stop."""


def job_task(queue: Queue) -> Callable[[Callable[..., Any]], Task]:
    """Make `work(progress, **arguments)` a Celery task that takes a job's id. What it returns is the job's result."""

    def register(work: Callable[..., Any]) -> Task:
        def task(job_id: str) -> None:
            run_job(job_id, work)

        return app.task(task, name=f"{work.__module__}.{work.__name__}", job_queue=queue.value)

    return register


def run_job(job_id: str, work: Callable[..., Any]) -> None:
    """Does nothing unless the job is queued, so a message that is delivered twice runs it once."""
    job = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).first()
    if job is None:
        return
    claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, attempt=job.attempt).update(
        state=Job.State.RUNNING, attempt=F("attempt") + 1, heartbeat_at=timezone.now()
    )
    if not claimed:
        return
    mine = Job.objects.filter(pk=job_id, state=Job.State.RUNNING, attempt=job.attempt + 1)
    heartbeat = Heartbeat(mine)
    heartbeat.start()
    try:
        mine.update(state=Job.State.DONE, result=work(heartbeat.report, **job.arguments), ended_at=timezone.now())
    except JobLost:
        logger.warning("Job %s went on elsewhere", job_id)
    except Exception as error:
        expected = isinstance(error, HowhardError)
        if not expected:
            logger.exception("Job %s failed", job_id)
        cause = str(error) if expected else f"{type(error).__name__}: {error}"
        mine.update(state=Job.State.FAILED, error=cause, ended_at=timezone.now())
    finally:
        heartbeat.stop()


class Heartbeat(threading.Thread):
    """A thread, so that it beats through one long step, and so that progress shows outside the work's transaction."""

    def __init__(self, mine: QuerySet[Job]) -> None:
        super().__init__(daemon=True)
        self.mine = mine
        self.position: dict[str, Any] = {}
        self.stopping = threading.Event()
        self.lost = False

    def report(self, step: str, done: int, total: int) -> None:
        if self.lost:
            raise JobLost
        self.position = {"step": step, "done": done, "total": total}

    def run(self) -> None:
        while not self.stopping.wait(HEARTBEAT_SECONDS):
            try:
                self.lost = not self.mine.update(heartbeat_at=timezone.now(), **self.position)
            except DatabaseError:
                logger.exception("A heartbeat was not stored")
                connection.close()
        connection.close()

    def stop(self) -> None:
        self.stopping.set()
        self.join()
