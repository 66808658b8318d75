import os
import tempfile
import warnings
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections
from threadpoolctl import threadpool_limits

from howhard.celery import app
from howhard.command import DatabaseCommand
from howhard.jobs.models import Queue
from howhard.scratch import clear_abandoned_folders, start_clearing_leftovers
from howhard.serving.supervisor import PARENT_VARIABLE, Child, end_with_supervisor, supervise
from howhard.serving.watchdog import watch_workers


class Command(DatabaseCommand):
    help = "Run one queue's Celery worker alone, and with `quick` that of `clicks`. `serve` starts one for each queue."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=Queue.values)

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        if PARENT_VARIABLE in os.environ:
            self.work(queue)
            return
        connections.close_all()
        workers = [
            Child(["worker", each]) for each in ([queue, Queue.CLICKS.value] if queue == Queue.QUICK else [queue])
        ]
        start_clearing_leftovers()
        watch_workers(workers)
        supervise(workers)

    def work(self, queue: str) -> None:
        end_with_supervisor()
        clear_abandoned_folders()  # the worker before this one may have been killed in an import
        if queue == Queue.QUICK:
            from howhard.serving.housekeeping import start_housekeeping  # loads pandas and scipy

            start_housekeeping()
        if queue in (Queue.QUICK, Queue.CLICKS):
            # They gain nothing from more, and idle BLAS threads spin on cores that annotators need.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            threadpool_limits(1, "blas")
        if queue == Queue.LONG:
            tempfile.tempdir = str(settings.TEMP_DIR)  # imports unpack large files
        if queue in (Queue.LONG, Queue.MODEL):
            os.nice(10)  # annotators come first
        # Django's checks would load every view; and root is usual in a container, and harmless without pickle.
        os.environ.update(CELERY_SKIP_CHECKS="1", C_FORCE_ROOT="1")
        warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
        # The solo pool, because forked children can use neither CUDA nor the embedded broker reliably.
        flags = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
        app.worker_main(["--quiet", "worker", f"--queues={queue}", f"--hostname={queue}@%h", *flags])
