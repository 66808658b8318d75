"""Child processes that end with the benchmark."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

GRACE_SECONDS = 10


class RigError(Exception):
    """The measurement cannot go on."""


@contextmanager
def running(command: Sequence[object], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """In a process group of its own, so that its children end with it."""
    with subprocess.Popen(
        [str(part) for part in command], stdin=subprocess.DEVNULL, text=True, start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def output_of(command: Sequence[object], **options: Any) -> str:
    words = [str(part) for part in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=180, check=False, **options)
    if result.returncode:
        raise RigError(f"`{' '.join(words)}` failed:\n{result.stderr}")
    return result.stdout
