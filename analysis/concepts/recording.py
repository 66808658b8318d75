"""Appending clicks to a study's stream."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.concepts.models import MAX_QUERY_LENGTH, Click, ClickStream, Kind, LogImport, Origin, QueryCount
from annotation.models import Study
from howhard.bulk import insert_rows
from predictor.concepts.relevance import words_of

MAX_BATCH = 1000
_SENT = ("image", "query", "time", "count", "emulated", "kind")


class NewClick(NamedTuple):
    id: str
    """The sender's. With the image and the query it names the click, so two logs may both count from 1."""
    image_id: int
    query: str
    time: datetime | None = None
    clicks: int = 1
    emulated: bool = False
    kind: str = Kind.CLICK

    @property
    def key(self) -> str:
        """A showing and the click that followed it may have one id."""
        parts = [self.id, self.image_id, self.query, *([] if self.kind == Kind.CLICK else [self.kind])]
        return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def stream_of(study: Study) -> ClickStream:
    return ClickStream.objects.get_or_create(study=study)[0]


def locked(stream: ClickStream) -> ClickStream:
    """The stream's current row, locked until the transaction ends."""
    return ClickStream.objects.select_for_update(no_key=True).get(pk=stream.pk)


def record_clicks(stream: ClickStream, clicks: Sequence[NewClick], origin: Origin = Origin.API) -> int:
    """Stores up to `MAX_BATCH` clicks or none, and says how many were new. Brings `stream.length` up to date."""
    keyed = {click.key: click for click in clicks}
    return len(keyed) - len(append_clicks(stream, keyed, origin))


@transaction.atomic
def append_clicks(
    stream: ClickStream, keyed: Mapping[str, NewClick], origin: Origin = Origin.API, log_import: LogImport | None = None
) -> dict[str, int]:
    """Gives the stored counts of those that the stream has already, by their keys."""
    current, now, imported = locked(stream), timezone.now(), origin == Origin.IMPORT
    known = dict(current.clicks.filter(key__in=keyed).values_list("key", "count"))
    if known and not imported:  # acknowledged now, whatever becomes of an import that had them
        current.clicks.filter(key__in=known, imported=True).update(imported=False, origin=origin, log_import=None)
    fresh = {key: click for key, click in keyed.items() if key not in known}
    as_stored = connection.ops.adapt_datetimefield_value
    shared = {
        "stream": current.pk,
        "imported": imported,
        "origin": str(origin),
        "log_import": log_import and log_import.pk,
    }
    rows = (
        (*shared.values(), at, key, image, query, as_stored(time or now), count, emulated, str(kind))
        for at, (key, (_, image, query, time, count, emulated, kind)) in enumerate(fresh.items(), current.length + 1)
    )
    insert_rows(Click, (*shared, "position", "key", *_SENT), rows)
    stream.length = current.length = current.length + len(fresh)
    count_clicks(current, list(fresh.values()))
    return known


def delete_rows(current: ClickStream, rows: QuerySet[Click]) -> None:
    """Up to `MAX_BATCH` of a locked stream. `withdrawing.withdraw` is for rows that a detector may have learned."""
    count_clicks(current, gone := [NewClick("", *row) for row in rows.values_list(*_SENT)], sign=-1)
    words = {query_words(click.query) for click in gone}
    current.queries.filter(words__in=words, clicks=0, dismissed=False).delete()
    rows.delete()


def count_clicks(current: ClickStream, rows: Sequence[NewClick], sign: int = 1) -> None:
    """Adds them to the totals of a locked stream and of its queries, or takes them off."""
    if not rows:
        return
    clicks = [row for row in rows if row.kind == Kind.CLICK]
    current.total += sign * sum(click.clicks for click in clicks)
    current.emulated += sign * sum(click.clicks for click in clicks if click.emulated)
    current.save(update_fields=["length", "total", "emulated"])
    if not clicks:
        return
    counts: Counter[str] = Counter()
    texts: dict[str, str] = {}
    for click in clicks:
        counts[words := query_words(click.query)] += sign * click.clicks
        texts.setdefault(words, click.query)
    counts.update(dict(current.queries.filter(words__in=texts).values_list("words", "clicks")))
    # Through the ORM, this took longer than storing the clicks.
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {QueryCount._meta.db_table} (stream_id, words, text, clicks, dismissed) "
            f"VALUES {', '.join(['(%s, %s, %s, %s, FALSE)'] * len(texts))} "
            "ON CONFLICT (stream_id, words) DO UPDATE SET clicks = excluded.clicks",
            [value for words, text in texts.items() for value in (current.pk, words, text, counts[words])],
        )


def query_words(query: str) -> str:
    return " ".join(words_of(query))[:MAX_QUERY_LENGTH]
