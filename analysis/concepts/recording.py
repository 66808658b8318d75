"""Appending clicks to a study's stream."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection, transaction
from django.utils import timezone

from analysis.concepts.models import MAX_QUERY_LENGTH, Click, ClickStream, QueryCount
from annotation.models import Study
from howhard.bulk import insert_rows
from predictor.concepts.relevance import words_of

MAX_BATCH = 1000


class NewClick(NamedTuple):
    id: str
    """The sender's. With the image and the query it names the click, so two logs may both count from 1."""
    image_id: int
    query: str
    time: datetime | None = None
    clicks: int = 1
    emulated: bool = False

    @property
    def key(self) -> str:
        return hashlib.blake2b(json.dumps([self.id, self.image_id, self.query]).encode(), digest_size=16).hexdigest()


def stream_of(study: Study) -> ClickStream:
    return ClickStream.objects.get_or_create(study=study)[0]


def locked(stream: ClickStream) -> ClickStream:
    """The stream's current row, locked until the transaction ends."""
    return ClickStream.objects.select_for_update(no_key=True).get(pk=stream.pk)


def record_clicks(stream: ClickStream, clicks: Sequence[NewClick]) -> int:
    """Stores up to `MAX_BATCH` clicks or none, and says how many were new. Brings `stream.length` up to date."""
    keyed = {click.key: click for click in clicks}
    return len(keyed) - len(append_clicks(stream, keyed))


@transaction.atomic
def append_clicks(stream: ClickStream, keyed: Mapping[str, NewClick], imported: bool = False) -> dict[str, int]:
    """Gives the stored counts of those that the stream has already, by their keys."""
    current, now = locked(stream), timezone.now()
    known = dict(current.clicks.filter(key__in=keyed).values_list("key", "count"))
    if known and not imported and current.unfinished_from is not None:
        current.clicks.filter(key__in=known).update(imported=False)  # acknowledged now, whatever becomes of the import
    fresh = {key: click for key, click in keyed.items() if key not in known}
    as_stored = connection.ops.adapt_datetimefield_value
    rows = (
        (
            current.pk,
            at,
            key,
            each.image_id,
            each.query,
            each.clicks,
            as_stored(each.time or now),
            each.emulated,
            imported,
        )
        for at, (key, each) in enumerate(fresh.items(), current.length + 1)
    )
    insert_rows(Click, ("stream", "position", "key", "image", "query", "count", "time", "emulated", "imported"), rows)
    stream.length = current.length = current.length + len(fresh)
    count_clicks(current, list(fresh.values()))
    return known


def count_clicks(current: ClickStream, clicks: Sequence[NewClick], sign: int = 1) -> None:
    """Adds them to the totals of a locked stream and of its queries, or takes them off."""
    if not clicks:
        return
    current.total += sign * sum(click.clicks for click in clicks)
    current.emulated += sign * sum(click.clicks for click in clicks if click.emulated)
    current.save(update_fields=["length", "total", "emulated"])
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
