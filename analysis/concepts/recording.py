"""Appending clicks to a study's stream."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from analysis.concepts.models import MAX_QUERY_LENGTH, Click, ClickStream, QueryCount
from annotation.models import Study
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


@transaction.atomic
def record_clicks(stream: ClickStream, clicks: Sequence[NewClick]) -> int:
    """Stores up to `MAX_BATCH` clicks or none, and says how many were new. Brings `stream.length` up to date."""
    current, fresh, now = locked(stream), {click.key: click for click in clicks}, timezone.now()
    for key in current.clicks.filter(key__in=fresh).values_list("key", flat=True):
        del fresh[key]
    Click.objects.bulk_create(
        Click(
            stream=current,
            position=position,
            key=key,
            image_id=click.image_id,
            query=click.query,
            count=click.clicks,
            time=click.time or now,
            emulated=click.emulated,
        )
        for position, (key, click) in enumerate(fresh.items(), current.length + 1)
    )
    stream.length = current.length = current.length + len(fresh)
    if fresh:
        current.total += sum(click.clicks for click in fresh.values())
        current.emulated += sum(click.clicks for click in fresh.values() if click.emulated)
        current.save(update_fields=["length", "total", "emulated"])
        _count_queries(current, list(fresh.values()))
    return len(fresh)


def _count_queries(stream: ClickStream, clicks: list[NewClick]) -> None:
    counts: Counter[str] = Counter()
    texts: dict[str, str] = {}
    for click in clicks:
        counts[words := " ".join(words_of(click.query))[:MAX_QUERY_LENGTH]] += click.clicks
        texts.setdefault(words, click.query)
    counts.update(dict(stream.queries.filter(words__in=texts).values_list("words", "clicks")))
    QueryCount.objects.bulk_create(
        [QueryCount(stream=stream, words=words, text=text, clicks=counts[words]) for words, text in texts.items()],
        update_conflicts=True,
        unique_fields=["stream", "words"],
        update_fields=["clicks"],
    )
