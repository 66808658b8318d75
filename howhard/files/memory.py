"""Large photos take turns, across all of a user's threads and processes on a machine, so that memory does not run out.

A turn is a lock on a file, which the system frees if its holder is killed.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

SMALL = 40 << 20
"""Bytes that need no turn."""
LARGE = 250 << 20
"""Up to this many, a photo a core has a turn at once. Above, one photo on the machine has."""
_LANES = min(os.cpu_count() or 1, 8)
_POLL_SECONDS = 0.01
_FOLDER = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
"""Not `tempfile`'s, which the web server and the importing worker move."""


class _Work(threading.local):
    turns: ExitStack | None = None
    needed = 0


_work = _Work()


@contextmanager
def one_photo() -> Iterator[None]:
    """Around reading, decoding and shrinking a photo. The turns that are taken inside last until the outermost ends."""
    if _work.turns:
        yield
        return
    with ExitStack() as _work.turns:
        try:
            yield
        finally:
            _work.turns, _work.needed = None, 0


def make_room(size: int) -> None:
    """Inside `one_photo`, wait until `size` more bytes may be used."""
    if not _work.turns:
        return
    before, _work.needed = _work.needed, _work.needed + size
    if before <= LARGE < _work.needed:
        _work.turns.callback(_first_free(["huge"]).release)
    elif before <= SMALL < _work.needed:
        _work.turns.callback(_first_free([f"large-{lane}" for lane in range(_LANES)]).release)


def _first_free(names: list[str]) -> FileLock:
    user = os.getuid() if hasattr(os, "getuid") else ""  # Windows gives each user a folder
    locks = [FileLock(Path(_FOLDER, f"howhard-{user}-{name}.lock"), mode=0o600) for name in names]
    while True:
        for lock in locks:
            with suppress(Timeout):
                lock.acquire(blocking=False)
                return lock
        time.sleep(_POLL_SECONDS)
