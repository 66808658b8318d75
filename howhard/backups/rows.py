"""A table's rows as lines of JSON, which mean the same on every database."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date, time, timedelta
from typing import Any

from django.db import DataError, IntegrityError, connection
from django.db.models import (
    AutoField,
    BinaryField,
    BooleanField,
    CharField,
    Field,
    FloatField,
    IntegerField,
    JSONField,
    QuerySet,
    TextField,
)
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from howhard.backups.schema import Table
from howhard.bulk import insert_rows
from howhard.errors import HowhardError
from howhard.jobs.outages import first_line

_BATCH_VALUES, _BATCH_BYTES = 16_000, 4 << 20
# A JSON column travels as its text, which also keeps JSON's null apart from SQL's.
_AS_THEY_ARE = (BooleanField, CharField, FloatField, IntegerField, JSONField, TextField)
_REFUSALS = (DataError, IntegrityError, OverflowError, ValueError)


def columns(table: Table) -> list[str]:
    return [field.attname for field in table._meta.local_concrete_fields if not field.generated]


def dump(table: Table, among: QuerySet | None = None) -> Iterator[bytes]:
    values = [
        Cast(name, TextField()) if isinstance(_field(table, name), JSONField) else name for name in columns(table)
    ]
    encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
    may_be_large = any(isinstance(field, BinaryField | JSONField | TextField) for field in table._meta.fields)
    found = (table._base_manager if among is None else among).order_by(table._meta.pk.attname).values_list(*values)
    for row in found.iterator(10 if may_be_large else 2000):
        yield f"{encode(row)}\n".encode()


def load(table: Table, names: list[str], lines: Iterable[bytes], report: Callable[[int], None]) -> None:
    """Replaces the table's rows with those that `dump` gave."""
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {_quoted(table)}")  # what a migration put there is in the backup too
    for batch in in_batches(lines, len(names)):
        insert(table, names, [json.loads(line) for line in batch])
        report(len(batch))


def insert(table: Table, names: list[str], rows: list[list[Any]]) -> None:
    """Each row is a parsed line of `dump`."""
    for at, field in enumerate(_field(table, name) for name in names):
        if not isinstance(_target(field), _AS_THEY_ARE):
            for row in rows:
                row[at] = field.get_db_prep_save(field.to_python(row[at]), connection)
    try:
        insert_rows(table, names, rows)
    except _REFUSALS:
        for row in rows:
            _insert_or_explain(table, names, row)


def reserve_ids(table: Table, count: int) -> list[int]:
    """Rising ones, which nobody else will get. On SQLite, call it in a transaction."""
    if connection.vendor == "sqlite":
        set_last_id(table, (last := last_id(table) or 0) + count)
        return list(range(last + 1, last + count + 1))
    with connection.cursor() as cursor:
        query = "SELECT nextval(pg_get_serial_sequence(%s, %s)) FROM generate_series(1, %s)"
        cursor.execute(query, [_quoted(table), table._meta.pk.column, count])
        return sorted(pk for (pk,) in cursor.fetchall())


def last_id(table: Table) -> int | None:
    """The last id given out, perhaps to a deleted row. Exports and jobs name ids, so none may be given out again."""
    if not isinstance(table._meta.pk, AutoField):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table._meta.db_table])
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(query, [_quoted(table), table._meta.pk.column])
        return cursor.fetchone()[0]


def set_last_id(table: Table, last: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table._meta.db_table, last])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [_quoted(table), table._meta.pk.column, last])


def _insert_or_explain(table: Table, names: list[str], row: list[Any]) -> None:
    """Inserts a row or names it: SQLite keeps what PostgreSQL refuses, such as text longer than its column."""
    try:
        insert_rows(table, names, [row])
    except _REFUSALS as error:
        which = f"the row of {table._meta.db_table} with the id {row[names.index(table._meta.pk.attname)]}"
        raise HowhardError(f"{connection.display_name} refuses {which}: {first_line(error)}") from error


def in_batches(lines: Iterable[bytes], width: int) -> Iterator[list[bytes]]:
    batch, size, most = [], 0, _BATCH_VALUES // width
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) == most or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_text(value: Any) -> str:
    """What the field's `to_python` reads back. Django's own encoder drops a time's microseconds."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _field(table: Table, name: str) -> Any:
    return table._meta.get_field(name)


def _target(field: Any) -> Field:
    return _target(field.target_field) if field.is_relation else field


def _quoted(table: Table) -> str:
    return connection.ops.quote_name(table._meta.db_table)
