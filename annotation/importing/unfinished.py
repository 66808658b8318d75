"""Keeping an import all or nothing, where it takes many transactions.

On SQLite a long one would keep every annotator waiting. So an import stores an `UnfinishedImport` with its first rows,
and deletes it with its last. Whoever would read the study in between waits for its import lock. The system frees that
when a process dies, so someone who gets it and still finds the row takes the import back, or finishes it.

On PostgreSQL, where writers do not wait for each other, the lock is one transaction, and nobody ever sees the row.
"""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, QuerySet
from django.dispatch import Signal
from filelock import FileLock, Timeout

from annotation.models import Study, UnfinishedImport
from howhard.bulk import write_in_turns
from howhard.errors import Busy

clearing_up = Signal()
"""Sent with the `study` under its import lock, for features that have half-written rows of their own to remove."""


@contextmanager
def import_lock(slug: str, seconds: float = -1) -> Iterator[None]:
    """For a study's imports, score sets, erasures and changes of quotas, one at a time. It comes before other locks."""
    with _locked(slug, seconds):
        if study := Study.objects.filter(slug=slug).first():
            clear_up(study)
        yield


def clear_up(study: Study) -> None:
    """Under the import lock. If it is stopped itself, the next call goes on."""
    clearing_up.send(Study, study=study)
    if not (unfinished := UnfinishedImport.objects.filter(study=study).first()):
        return
    # Here, since these use the look-ups that use this module.
    from annotation.importing.image_ids import forget_unused
    from annotation.importing.questions import store_questions
    from annotation.importing.undoing import take_back

    if unfinished.responses:
        write_in_turns(take_back(unfinished.responses))
    if unfinished.questions is not None:
        store_questions(study, bytes(unfinished.questions))
    if unfinished.images:
        write_in_turns(forget_unused(study, unfinished.images))
    unfinished.delete()


def wait_until_whole(study: Study, seconds: float = -1) -> None:
    if UnfinishedImport.objects.filter(study=study).exists():
        with import_lock(study.slug, seconds):
            study.refresh_from_db()


def whole_rows(study: Study, rows: QuerySet) -> Iterator[tuple[Any, ...]]:
    """Of a `values_list`. An import may begin after any check, so the statement that reads them checks too."""
    checked = rows.annotate(is_torn=Exists(UnfinishedImport.objects.filter(study=study)))
    while True:
        wait_until_whole(study)
        found: Any = checked.iterator()
        if (first := next(found, None)) is None:
            return
        if not first[-1]:
            yield from (row[:-1] for row in chain([first], found))
            return
        found.close()


def clear_up_killed_imports() -> None:
    for study in Study.objects.exclude(unfinished_import=None):
        with suppress(Busy):
            wait_until_whole(study, seconds=0)


def _locked(slug: str, seconds: float) -> AbstractContextManager[object]:
    if connection.vendor != "sqlite":
        return _one_transaction(slug)
    try:
        return FileLock(settings.DATA_DIR / "locks" / f"import-{slug.encode().hex()}").acquire(seconds)
    except Timeout as error:
        raise Busy("This study is busy with an import, or with another large change.") from error


@contextmanager
def _one_transaction(slug: str) -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(slug.encode())])
        yield
