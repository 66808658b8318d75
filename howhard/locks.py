"""A lock among all of an installation's processes, which is freed when its holder dies."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout


@contextmanager
def exclusive(name: str, wait: bool = True) -> Iterator[bool]:
    """Gives whether it is held. In PostgreSQL itself, because the machines that share that share no folder."""
    if connection.vendor != "postgresql":
        try:
            held = FileLock(settings.DATA_DIR / "locks" / name).acquire(blocking=wait)
        except Timeout:
            held = None
        with held or nullcontext():
            yield held is not None
        return
    key = [1, zlib.crc32(name.encode()) >> 1]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s, %s)", key)
        is_held = wait or cursor.fetchone()[0]
        try:
            yield is_held
        finally:
            if is_held:
                cursor.execute("SELECT pg_advisory_unlock(%s, %s)", key)
