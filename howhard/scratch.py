"""Temporary files in the data folder, and clearing away those that a killed process left on this machine."""

import logging
import os
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)
EVERY_SECONDS = 6 * 3600
UNTOUCHED_SECONDS = 24 * 3600
_PREFIX, _LOCK = "scratch-", ".lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It is locked while in use, so one that a kill left is known at once, and makes room for this one."""
    with _abandoned_folders_removed():
        outer = Path(tempfile.mkdtemp(dir=settings.TEMP_DIR, prefix=_PREFIX))
        in_use = FileLock(outer / _LOCK).acquire()
    with in_use:
        try:
            (outer / "files").mkdir()
            yield outer / "files"
        finally:
            shutil.rmtree(outer, ignore_errors=True)


def clear_abandoned_folders() -> None:
    with _abandoned_folders_removed():
        pass


def clear_leftovers() -> None:
    """Other files have no lock, so they go once nothing has written to them for a day."""
    clear_abandoned_folders()
    unlocked = [path for path in settings.TEMP_DIR.iterdir() if not path.name.startswith((_PREFIX, _LOCK))]
    drafts = [path for folder in (settings.MEDIA_ROOT, settings.FEATURE_CACHE_DIR) for path in _drafts(folder)]
    for path in unlocked + drafts:
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < time.time() - UNTOUCHED_SECONDS:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def start_clearing_leftovers() -> None:
    """For each process that may have a data folder of its own."""

    def keep_clearing() -> None:
        while True:
            try:
                clear_leftovers()
            except OSError as error:
                logger.warning("Temporary files were not cleared away: %s", error)
            time.sleep(EVERY_SECONDS)

    threading.Thread(target=keep_clearing, daemon=True).start()


@contextmanager
def _abandoned_folders_removed() -> Iterator[None]:
    """Meanwhile nobody else removes any, so a new one is safe until it is locked."""
    with FileLock(settings.TEMP_DIR / _LOCK):
        of_earlier_releases = [lock.parent for lock in settings.DATA_DIR.glob(f"unpacking-*/{_LOCK}")]
        for old in [*settings.TEMP_DIR.glob(f"{_PREFIX}*"), *of_earlier_releases]:
            with suppress(Timeout, OSError), FileLock(old / _LOCK, blocking=False):
                shutil.rmtree(old)
        yield


def _drafts(folder: Path) -> Iterator[Path]:
    """Of `howhard.files.atomic`."""
    for parent, _, names in os.walk(folder):
        yield from (Path(parent, name) for name in names if re.fullmatch(r"\.[0-9a-f]{16}\.part", name))
