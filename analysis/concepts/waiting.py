"""Clicks that were sent before their photos. A site's catalogue and its clicks seldom arrive in step."""

import hashlib
import json
from collections.abc import Iterable

from django.db.models import Count, Min
from django.utils import timezone

from analysis.concepts.index import images_version
from analysis.concepts.models import ClickStream, WaitingClick
from analysis.concepts.photo_names import PhotoNames, without_parameters
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks
from annotation.models import Study
from howhard.bulk import turn
from howhard.files.text import printable

_SENT = ("sent_id", "query", "time", "count", "emulated", "kind")


def keep_waiting(stream: ClickStream, clicks: Iterable[tuple[str, NewClick]]) -> None:
    """Each with its image as it was sent. A resend waits once."""
    rows, now = [], timezone.now()
    for image, (name, _, query, time, count, emulated, kind) in clicks:
        key = hashlib.blake2b(json.dumps([name, without_parameters(image), query, kind]).encode(), digest_size=16)
        sent = dict(zip(_SENT, (name, query, time or now, count, emulated, kind), strict=True))
        rows.append(WaitingClick(stream=stream, key=key.hexdigest(), image=image, **sent))
    WaitingClick.objects.bulk_create(rows, ignore_conflicts=True)


def admit_waiting(stream: ClickStream) -> int:
    """Stores those whose photos have arrived, and says how many. It looks for each once a version of the images."""
    version, admitted, last = images_version(Study.objects.get(pk=stream.study_id)), 0, 0
    unsought = stream.waiting.exclude(sought_in=version).order_by("pk")
    while batch := list(unsought.filter(pk__gt=last)[:MAX_BATCH]):
        photos, last = PhotoNames(stream.study, {each.image for each in batch}), batch[-1].pk
        arrived = {
            each.pk: NewClick(each.sent_id, image_id, each.query, each.time, each.count, each.emulated, each.kind)
            for each in batch
            if (image_id := photos.find(each.image))
        }
        with turn():
            admitted += record_clicks(stream, list(arrived.values()))
            stream.waiting.filter(pk__in=arrived).delete()
            stream.waiting.filter(pk__in=[each.pk for each in batch]).update(sought_in=version)
    return admitted


def about_waiting(study: Study) -> str:
    """Empty where none waits."""
    found = WaitingClick.objects.filter(stream__study=study).aggregate(count=Count("pk"), image=Min("image"))
    if not (count := found["count"]):
        return ""
    subject = f"{count:,} clicks or impressions wait" if count > 1 else "1 click or impression waits"
    return f"{subject} for a photo that the study does not have, such as {printable(found['image'][:200])}."
