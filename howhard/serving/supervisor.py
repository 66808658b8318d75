"""Runs child commands, starts a dead one again, and stops them all on Ctrl-C or SIGTERM."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings

logger = logging.getLogger(__name__)
PARENT_VARIABLE = "HOWHARD_SUPERVISOR_PID"
GRACE_SECONDS = 6


@dataclass
class Child:
    arguments: list[str]
    inherited_fds: tuple[int, ...] = ()

    def start(self) -> subprocess.Popen[bytes]:
        # Celery and gunicorn put the working folder on sys.path, where a user's own analysis/ would shadow ours.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "howhard", *self.arguments],
            cwd=settings.DATA_DIR,
            env={**os.environ, "HOWHARD_DATA_DIR": str(settings.DATA_DIR), PARENT_VARIABLE: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            pass_fds=self.inherited_fds,
            start_new_session=True,
        )


def supervise(children: list[Child]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    processes = [child.start() for child in children]
    try:
        while not stopping.wait(1):
            for index, (child, process) in enumerate(zip(children, processes, strict=True)):
                if process.poll() is not None:
                    logger.warning("`%s` ended with status %s; starting it again", child.arguments, process.returncode)
                    _kill_group(process)
                    processes[index] = child.start()
    finally:
        _stop(processes)


def end_with_supervisor() -> None:
    """For a child: a supervisor that was killed outright cannot stop it, so it watches for that itself."""
    if PARENT_VARIABLE not in os.environ:
        return

    def watch() -> None:
        while os.getppid() == int(os.environ[PARENT_VARIABLE]):
            time.sleep(1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """A job that outlasts the grace is killed. Its row stays, and it runs again after the next start."""
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline - time.monotonic()))
        _kill_group(process)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
