"""For the statements that run for every answer. The ORM takes several times as long to write one as to run it."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import connection


def rows(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, [each.hex if isinstance(each, UUID) else each for each in parameters])
        return cursor.fetchall() if cursor.description else []


def for_update(how: str = "") -> str:
    """SQLite has no row locks: its transactions run one at a time."""
    return f"FOR NO KEY UPDATE {how}" if connection.features.has_select_for_update else ""
