"""Which workers are alive. Each writes a heartbeat to the database, because a busy one answers no message."""

import logging
import os
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models.functions import Now

from howhard.celery import app
from howhard.jobs.clock import recent
from howhard.jobs.models import Queue, Worker
from howhard.jobs.outages import first_line

logger = logging.getLogger(__name__)
EVERY_SECONDS = 3
GONE_AFTER = timedelta(seconds=15)
WATCHDOG_VARIABLE = "HOWHARD_WATCHDOG_ID"


def watched_name(pid: int) -> str:
    """What a worker and its watchdog call it. Containers share host names and process ids, and reuse them."""
    return f"{os.environ.get(WATCHDOG_VARIABLE, '')}:{pid}"


def workers_by_queue() -> dict[str, int]:
    there = Worker.objects.filter(recent("seen_at", GONE_AFTER)).values_list("queues", flat=True)
    counts = Counter(queue for queues in there for queue in queues)
    return {queue: counts[queue] for queue in Queue.values}


class Presence:
    """Keeps this process's `Worker` row fresh, from a thread."""

    def __init__(self) -> None:
        self.leaving = threading.Event()
        self.thread = threading.Thread(target=self._stay, daemon=True)
        self.stored_at = (-float("inf"), -float("inf"))

    @property
    def is_steady(self) -> bool:
        """Whether our last two heartbeats were stored lately. If so, any other living worker's could be too."""
        return time.monotonic() - self.stored_at[0] < GONE_AFTER.total_seconds()

    def arrive(self, **_: Any) -> None:
        self.thread.start()

    def leave(self, **_: Any) -> None:
        self.leaving.set()
        if self.thread.is_alive():
            self.thread.join(EVERY_SECONDS)

    def _stay(self) -> None:
        name, queues = f"{socket.gethostname()}:{os.getpid()}", sorted(app.amqp.queues.consume_from)
        row = Worker.objects.filter(name=name)
        while not self.leaving.is_set():
            try:
                if not row.update(queues=queues, seen_at=Now()):
                    Worker.objects.exclude(recent("seen_at", GONE_AFTER)).delete()
                    Worker.objects.create(name=name, queues=queues, seen_at=Now())
                self.stored_at = (self.stored_at[1], time.monotonic())
            except Error as error:
                logger.warning("The worker cannot write to the database: %s", first_line(error))
                self.stored_at = (-float("inf"), -float("inf"))
                connection.close()
            self.leaving.wait(EVERY_SECONDS)
        with suppress(Error):
            row.delete()


PRESENCE = Presence()
