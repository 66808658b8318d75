"""A lock among all of an installation's processes, which is freed when its holder dies."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.db import connection


def exclusive(name: str, wait: bool = True) -> AbstractContextManager[bool]:
    """Gives whether it is held."""
    return _lock(name, wait, is_shared=False)


def shared(name: str) -> AbstractContextManager[bool]:
    """Any number may hold it at once. They keep out whoever needs it exclusively."""
    return _lock(name, wait=True, is_shared=True)


@contextmanager
def _lock(name: str, wait: bool, is_shared: bool) -> Iterator[bool]:
    """In PostgreSQL itself, because the machines that share that share no folder."""
    if connection.vendor != "postgresql":
        (folder := settings.DATA_DIR / "locks").mkdir(exist_ok=True)
        with (folder / name).open("a") as file:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
                is_held = True
            except BlockingIOError:
                is_held = False
            yield is_held
        return
    key, kind = [1, zlib.crc32(name.encode()) >> 1], "_shared" if is_shared else ""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock{kind}(%s, %s)", key)
        is_held = wait or cursor.fetchone()[0]
        try:
            yield is_held
        finally:
            if is_held:
                cursor.execute(f"SELECT pg_advisory_unlock{kind}(%s, %s)", key)
