"""Taking rows out of a stream, and photos out of search."""

from collections.abc import Iterable

from django.db.models import F, QuerySet

from analysis.concepts.forgetting import delete_forgotten_detectors, forget
from analysis.concepts.models import Click, ClickStream, HiddenPhoto, Origin
from analysis.concepts.recording import MAX_BATCH, delete_rows, locked
from analysis.concepts.tasks import nudge
from howhard.bulk import batches, turn
from howhard.progress import Progress, silent


def withdraw(stream: ClickStream, rows: QuerySet[Click], progress: Progress = silent) -> int:
    """Deletes rows, and says how many. The detectors that they shaped learn again without them.

    It works in turns. If it is stopped, the totals and the detectors agree with the rows that are left.
    """
    done, total = 0, rows.count()
    while done < total:
        progress("Withdrawing clicks", done, total)
        with turn():
            if not (deleted := withdraw_batch(locked(stream), rows)):
                break
        done += deleted
    stream.refresh_from_db()
    if done and stream.concepts.exists():
        delete_forgotten_detectors(stream)
        nudge(stream)
    return done


def withdraw_batch(current: ClickStream, rows: QuerySet[Click]) -> int:
    """Up to `MAX_BATCH` of them, from a locked stream."""
    found = list(rows.filter(stream=current).values_list("pk", "position", "query", "origin", named=True)[:MAX_BATCH])
    if not found:
        return 0
    current.concepts.update(generation=F("generation") + 1)  # a worker that has read the rows then stores nothing
    shaped = [
        concept.pk
        for concept in current.concepts.filter(offset__gt=F("since")).defer("pool", "examples")
        if any(
            concept.since < row.position <= concept.offset
            and (row.origin != Origin.PAGE or concept.relevance(row.query))  # the others may have been its negatives
            for row in found
        )
    ]
    forget(current.concepts.filter(pk__in=shaped))
    delete_rows(current, Click.objects.filter(pk__in=[row.pk for row in found]))
    return len(found)


def hide_photos(stream: ClickStream, image_ids: Iterable[int]) -> None:
    """Takes photos of the study out of search. Their clicks, questions and answers stay."""
    HiddenPhoto.objects.bulk_create([HiddenPhoto(stream=stream, image_id=pk) for pk in image_ids], MAX_BATCH, True)


def show_photos(stream: ClickStream, image_ids: Iterable[int]) -> None:
    for batch in batches(image_ids, MAX_BATCH):
        stream.hidden.filter(image__in=batch).delete()
