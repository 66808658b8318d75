"""Inserting many rows. `bulk_create` spends most of its time on making model instances, and overwrites timestamps."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from django.db import connection, models, transaction

BATCH_ROWS = 1000


@transaction.atomic
def insert_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence]) -> int:
    """`rows` hold plain values of the fields `names`; the others get one default. Returns how many there were."""
    given: list[Any] = [model._meta.get_field(name) for name in names]
    others = [f for f in model._meta.local_concrete_fields if not (f in given or f.primary_key or f.generated)]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in others]
    quoted = connection.ops.quote_name
    columns = [quoted(field.column) for field in given + others]
    start = f"INSERT INTO {quoted(model._meta.db_table)} ({', '.join(columns)}) VALUES "
    places = f"({', '.join(['%s'] * len(columns))})"
    rest, count = iter(rows), 0
    with connection.cursor() as cursor:
        while batch := [(*row, *defaults) for row in islice(rest, BATCH_ROWS)]:
            if connection.vendor == "sqlite":
                cursor.executemany(start + places, batch)
            else:  # where `executemany` may take a round trip a row
                cursor.execute(start + ", ".join([places] * len(batch)), list(chain.from_iterable(batch)))
            count += len(batch)
    return count
