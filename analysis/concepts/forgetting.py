"""Making concepts learn again from the start."""

from typing import Any

from django.db.models import F, QuerySet

from analysis.concepts.models import ClickStream, Concept, Reading, StoredDetector
from howhard.bulk import turn


def forget(concepts: QuerySet[Concept], **changes: Any) -> None:
    """In a transaction. `concepts` must not be chosen by anything that this changes."""
    blank = {"offset": F("since"), "clicks": 0, "support_vectors": 0, "pool": [], "examples": []}
    concepts.update(generation=F("generation") + 1, **blank | changes)
    Reading.objects.filter(concept__in=concepts).delete()


def delete_forgotten_detectors(stream: ClickStream) -> None:
    """One at a time, since together they may take hundreds of megabytes."""
    forgotten = StoredDetector.objects.filter(concept__stream=stream, concept__clicks=0)
    for pk in list(forgotten.values_list("pk", flat=True)):
        with turn():
            if Concept.objects.select_for_update().filter(pk=pk, clicks=0).values_list("pk").first():
                StoredDetector.objects.filter(pk=pk).delete()
