"""Keeping an import of clicks all or nothing, though it is stored in many short transactions.

Until its last, the stream notes where it began, and nothing learns past there. The import holds a lock, which is freed
if it dies. So whoever gets the lock and still finds the note takes the import back.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db.models import F, QuerySet

from analysis.concepts.models import ClickStream
from analysis.concepts.recording import MAX_BATCH, delete_rows, locked
from howhard.bulk import turn
from howhard.locks import exclusive
from howhard.progress import Progress, silent


def import_lock(stream: ClickStream, wait: bool = True) -> AbstractContextManager[bool]:
    return exclusive(f"clicks-{stream.pk}", wait)


@contextmanager
def all_or_nothing(stream: ClickStream, progress: Progress = silent) -> Iterator[None]:
    with import_lock(stream):
        take_back(stream, progress)
        _row(stream).update(unfinished_from=F("length"))
        try:
            yield
        except BaseException:
            take_back(stream)
            raise


def finish(stream: ClickStream) -> None:
    """The last step inside `all_or_nothing`. Without it, the import is taken back."""
    _row(stream).update(unfinished_from=None)


def take_back(stream: ClickStream, progress: Progress = silent) -> None:
    """Under the import lock. If it is stopped itself, the next call goes on."""
    stream.refresh_from_db()
    if (first := stream.unfinished_from) is None:
        return
    for start in range(first, stream.length, MAX_BATCH):
        progress("Taking back an import that was stopped", start - first, stream.length - first)
        with turn():
            current = locked(stream)
            clicks = current.clicks.filter(imported=True, position__gt=start, position__lte=start + MAX_BATCH)
            delete_rows(current, clicks)
    stream.imports.filter(clicks=None).delete()
    finish(stream)
    stream.refresh_from_db()


def _row(stream: ClickStream) -> QuerySet[ClickStream]:
    return ClickStream.objects.filter(pk=stream.pk)
