"""Writing many rows, without keeping annotators waiting.

SQLite has one writer at a time and no queue: whoever waits tries again at growing intervals of up to 0.1 s, and never
gets in between transactions that follow each other at once. So long work writes in turns, with pauses.
"""

import fcntl
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from django.conf import settings
from django.db import connection, models, transaction

BATCH_ROWS = 1000
BUSY_SECONDS = 0.2
PAUSE_SECONDS = 0.11
MOST_PAUSES = 5
Item = TypeVar("Item")


class _Writer(threading.local):
    busy_seconds = 0.0
    has_turn = False


_writer = _Writer()


def batches(items: Iterable[Item], size: int = BATCH_ROWS) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def write_in_turns(work: Iterable[object]) -> None:
    """`work` is a generator that yields wherever a transaction may end. Little work is a single transaction."""
    steps, is_over = iter(work), False
    while not is_over:
        with turn():
            until = time.monotonic() + BUSY_SECONDS
            is_over = not any(time.monotonic() >= until for _ in steps)


@contextmanager
def turn() -> Iterator[None]:
    """One of the many short transactions of long work. Work out what to write before it, and not inside."""
    with giving_way(), transaction.atomic():
        yield


@contextmanager
def giving_way() -> Iterator[None]:
    """A turn, for code that opens its own transactions."""
    if connection.vendor != "sqlite" or connection.in_atomic_block or _writer.has_turn:
        yield
        return
    with (settings.DATA_DIR / "turns.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # or two imports would fill each other's pauses
        began, _writer.has_turn = time.monotonic(), True
        try:
            yield
        finally:
            _writer.has_turn = False
        _writer.busy_seconds += time.monotonic() - began
        if _writer.busy_seconds >= BUSY_SECONDS:
            _writer.busy_seconds = 0
            _pause()


def _pause() -> None:
    """For longer while others are writing, since a crowd needs most of the time."""
    for _ in range(MOST_PAUSES):
        before = _others_commits()
        time.sleep(PAUSE_SECONDS)
        if _others_commits() == before:
            return


def _others_commits() -> int:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA data_version")
        return cursor.fetchone()[0]


@transaction.atomic
def insert_rows(
    model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence], prepare: Iterable[str] = ()
) -> int:
    """`rows` hold plain values of the fields `names`; the others get one default. Returns how many there were.

    Values of the fields to `prepare` need not be plain: a JSON field's, say.
    `bulk_create` spends most of its time on making model instances, and overwrites timestamps.
    """
    given: list[Any] = [model._meta.get_field(name) for name in names]
    others = [f for f in model._meta.local_concrete_fields if not (f in given or f.primary_key or f.generated)]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
    quoted = connection.ops.quote_name
    columns = [quoted(field.column) for field in given + others]
    start = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(columns)}) VALUES "
    places = f"({', '.join(['%s'] * len(columns))})"
    special = [(names.index(name), given[names.index(name)]) for name in prepare]
    count = 0
    with connection.cursor() as cursor:
        for batch in batches([*row, *defaults] for row in rows):
            for at, field in special:
                for row in batch:
                    row[at] = None if row[at] is None else field.get_db_prep_save(row[at], connection)
            if connection.vendor == "sqlite":
                cursor.executemany(start + places, batch)
            else:  # where `executemany` may take a round trip a row
                cursor.execute(start + ", ".join([places] * len(batch)), list(chain.from_iterable(batch)))
            count += len(batch)
    return count


def update_rows(model: type[models.Model], values: Mapping[int, Mapping[str, Any]]) -> None:
    """Each row's new values, by its key. `bulk_update` spends its time on building one huge statement."""
    by_names = defaultdict(list)
    for pk, row in values.items():
        by_names[tuple(row)].append((pk, row))
    quoted = connection.ops.quote_name
    with connection.cursor() as cursor:
        for names, rows in by_names.items():
            fields: dict[str, Any] = {name: model._meta.get_field(name) for name in names}
            columns = ", ".join(f"{quoted(field.column)} = %s" for field in fields.values())
            database = cursor.db  # `connection` is a proxy, which is slow to look through
            cursor.executemany(
                f"UPDATE {quoted(model._meta.db_table)} SET {columns} WHERE id = %s",
                [[*(fields[name].get_db_prep_save(row[name], database) for name in names), pk] for pk, row in rows],
            )
