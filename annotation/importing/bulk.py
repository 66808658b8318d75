"""Inserting many rows. `bulk_create` spends most of its time on making a model instance of each."""

from collections.abc import Iterable, Sequence
from itertools import islice

from django.db import connection, models


def insert_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[tuple]) -> int:
    """`rows` hold plain values of the fields `names`; the others get one default. Returns how many there were."""
    by_name = {f.name: f for f in model._meta.concrete_fields if not (f.primary_key or f.generated)}
    fields = [by_name.pop(name) for name in names] + list(by_name.values())
    defaults = tuple(field.get_db_prep_save(field.get_default(), connection) for field in by_name.values())
    quoted = connection.ops.quote_name
    start = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(quoted(str(f.column)) for f in fields)}) VALUES "
    places = f"({', '.join(['%s'] * len(fields))})"
    size = connection.ops.bulk_batch_size(fields, [None] * 1000)
    rest, count = iter(rows), 0
    with connection.cursor() as cursor:
        while batch := list(islice(rest, size)):
            cursor.execute(
                start + ", ".join([places] * len(batch)), [value for row in batch for value in row + defaults]
            )
            count += len(batch)
    return count
