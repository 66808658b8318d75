"""Files that only their owner may read."""

import logging
import os
import sqlite3
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

OWNER_ONLY = 0o600
logger = logging.getLogger(__name__)


def make_private(path: Path) -> None:
    """A file or a folder, if it is there. It is not opened: closing it would release SQLite's locks on it."""
    try:
        if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
            path.chmod(mode & ~0o077)
    except FileNotFoundError:
        pass
    except OSError as error:  # it is someone else's, or its file system has no permissions
        logger.warning("%s could not be closed to this machine's other users: %s", path, error.strerror)


def sqlite_files(database: Path) -> list[Path]:
    """SQLite keeps recent changes beside the file that a link leads to."""
    return [Path(f"{database.resolve()}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


class PrivateSQLite(sqlite3.Connection):
    """SQLite would make a new database readable by all. The files beside it take the database's own mode."""

    def __init__(self, database: str, *args: Any, **kwargs: Any) -> None:
        if not str(database).startswith(("file:", ":memory:")):
            with suppress(OSError):  # it exists; SQLite reports any other cause
                os.close(os.open(os.path.realpath(database), os.O_CREAT | os.O_EXCL, OWNER_ONLY))
        super().__init__(database, *args, **kwargs)
