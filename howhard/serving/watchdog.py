"""Ends a worker that goes on with a cancelled job. Its supervisor then starts another.

It watches from the supervisor's process, because a job can be stuck where no thread or signal handler of its own
process runs. A killed job leaves nothing half-stored, as after any kill.
"""

import logging
import os
import threading
import time
import uuid
from contextlib import suppress

from django.db import Error, connection

from howhard.jobs.models import Job
from howhard.jobs.presence import WATCHDOG_VARIABLE, watched_name
from howhard.serving.supervisor import Child

logger = logging.getLogger(__name__)
EVERY_SECONDS = 1
GRACE_SECONDS = 3
"""For a job to stop by itself, at its next report of progress."""


def watch_workers(children: list[Child]) -> None:
    """Call it before they start."""
    os.environ[WATCHDOG_VARIABLE] = uuid.uuid4().hex
    threading.Thread(target=_watch, args=[children], daemon=True).start()


def _watch(children: list[Child]) -> None:
    noticed: dict[uuid.UUID, float] = {}
    while True:
        time.sleep(EVERY_SECONDS)
        processes = {watched_name(child.process.pid): child.process for child in children if hasattr(child, "process")}
        try:
            held = dict(Job.objects.filter(state=Job.State.CANCELLED, worker__in=processes).values_list("pk", "worker"))
        except Error:
            with suppress(Error):
                connection.close()
            continue
        noticed = {job: noticed.get(job, time.monotonic()) for job in held}
        for job, since in noticed.items():
            if time.monotonic() - since >= GRACE_SECONDS and (process := processes[held[job]]).returncode is None:
                logger.warning("Job %s was cancelled and did not stop, so its worker is ended", job)
                process.kill()
