"""Telling an outage, which passes, from a fault in the work."""

import errno

from django.db import InterfaceError, OperationalError

OUTAGES = (OperationalError, InterfaceError)
"""What Django raises for a database that is down, out of reach or out of room."""


def is_disk_full(error: BaseException | None) -> bool:
    """As the system, SQLite or PostgreSQL says it."""
    if error is None:
        return False
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(getattr(error, "diag", None), "sqlstate", None) == "53100"  # in psycopg 2 and 3
        or is_disk_full(error.__cause__)
    )


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]
