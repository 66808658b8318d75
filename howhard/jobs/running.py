"""The worker's side of a job: claim it, keep its heartbeat going, and record how it ended."""

import logging
import os
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from celery import signals
from django.db import Error, connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from howhard import __version__
from howhard.celery import app
from howhard.errors import HowhardError, StorageUnavailable
from howhard.extras import naming_missing_extra
from howhard.jobs.models import Job, Queue
from howhard.jobs.outages import OUTAGES, first_line, is_disk_full
from howhard.jobs.presence import PRESENCE, watched_name
from howhard.jobs.queueing import CURRENT_JOB, RUN_JOB, hand_back, try_again
from howhard.jobs.registry import TASKS

logger = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 1.0
SHUTTING_DOWN = threading.Event()

signals.worker_ready.connect(PRESENCE.arrive)
signals.worker_shutting_down.connect(lambda **_: SHUTTING_DOWN.set(), weak=False)
signals.worker_shutdown.connect(PRESENCE.leave)


class JobLost(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping. The work must stop."""


@app.task(name=RUN_JOB)
def run_job(job_id: str) -> None:
    """Runs a job if it is still queued, so a message that is delivered twice runs it once."""
    job = _retrying(partial(_claim, job_id))
    if job is None:
        return
    attempt = Job.objects.filter(pk=job_id, attempt=job.attempt + 1)
    mine = attempt.filter(state=Job.State.RUNNING)
    heartbeat = Heartbeat(mine, gives_way=job.queue in (Queue.LONG, Queue.MODEL))
    heartbeat.start()
    current = CURRENT_JOB.set(job.pk)
    try:
        if job.task not in TASKS:
            raise HowhardError(f"this worker runs howhard {__version__}, which has no job named {job.task!r}")
        with naming_missing_extra("this job"):
            result = TASKS[job.task].work(heartbeat.report, **job.arguments)
        # Also where it was cancelled too late to stop it: what it made is there.
        _retrying(lambda: attempt.update(state=Job.State.DONE, result=result, error="", ended_at=timezone.now()))
    except JobLost:
        _retrying(partial(hand_back, job, mine))
    except StorageUnavailable as error:  # no mishap: it is sent again, however long the outage lasts
        logger.warning("Job %s waits for the bucket: %s", job_id, error)
        _retrying(partial(hand_back, job, mine, at_once=False, step="Waiting for the file storage to answer again"))
    except OUTAGES as error:
        logger.warning("Job %s lost the database: %s", job_id, first_line(error))
        _retrying(partial(try_again, job, mine, f"the database failed: {first_line(error)}"))
    except Exception as error:
        if not isinstance(error, HowhardError):
            logger.exception("Job %s failed", job_id)
        _retrying(partial(mine.update, state=Job.State.FAILED, error=_cause(error), ended_at=timezone.now()))
    finally:
        CURRENT_JOB.reset(current)
        heartbeat.stop()
        _retrying(partial(attempt.exclude(state=Job.State.DONE).update, worker=""))


def _claim(job_id: str) -> Job | None:
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    job = queued.first()
    claim = {"state": Job.State.RUNNING, "attempt": F("attempt") + 1, "heartbeat_at": Now()}
    claim["worker"] = watched_name(os.getpid())
    return job if job and queued.filter(attempt=job.attempt).update(**claim) else None


def _cause(error: Exception) -> str:
    if is_disk_full(error):
        return "the disk is full; free some space, and start it again"
    return str(error) if isinstance(error, HowhardError) else f"{type(error).__name__}: {error}"


def _retrying(write: Callable[[], Any]) -> Any:
    """Waits out an outage of the database, so that hours of work are not lost to it."""
    while True:
        try:
            return write()
        except OUTAGES:
            connection.close()
            if SHUTTING_DOWN.wait(HEARTBEAT_SECONDS):
                raise


class Heartbeat(threading.Thread):
    """Stores a job's heartbeat and progress. As a thread, it beats through a long step, and outside any transaction."""

    def __init__(self, mine: QuerySet[Job], gives_way: bool) -> None:
        """A job that `gives_way` is too long for a stopping worker to finish."""
        super().__init__(daemon=True)
        self.mine, self.gives_way = mine, gives_way
        self.position: dict[str, Any] = {}
        self.stopping = threading.Event()
        self.lost = False

    def report(self, step: str, done: int, total: int) -> None:
        if self.lost or (self.gives_way and SHUTTING_DOWN.is_set()):
            raise JobLost
        self.position = {"step": step[:200], "done": done, "total": total}

    def run(self) -> None:
        while not self.stopping.wait(HEARTBEAT_SECONDS):
            try:
                self.lost = not self.mine.update(heartbeat_at=Now(), **self.position)
            except Error as error:
                logger.warning("A heartbeat was not stored: %s", first_line(error))
                connection.close()
        connection.close()

    def stop(self) -> None:
        self.stopping.set()
        self.join()
