"""Making a study from another's rows, which all get new ids. It is hidden until it is whole."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction

from analysis.keeping.deleting import finish_deleting, hidden_slug, holding
from analysis.keeping.tables import CIRCULAR, keys_of, study_tables
from annotation.importing.images import update_statistics
from annotation.models import Study
from annotation.photos import PHOTOS_LOCK
from annotation.studies.lookup import check_slug
from howhard.backups import rows
from howhard.backups.schema import Table
from howhard.bulk import turn
from howhard.errors import HowhardError
from howhard.locks import shared
from howhard.progress import Progress

Row = dict[str, Any]
"""A parsed line of `rows.dump`, by column. A JSON column holds its text."""


def check_free(slug: str) -> None:
    check_slug(slug)
    if Study.objects.filter(slug=slug).exists():
        raise HowhardError(f"there is already a study named {slug}, which is left as it is; give another short name")


@contextmanager
def new_study(study: Study) -> Iterator[None]:
    """Saves it hidden, for the block to fill. After a failure it is deleted; after a kill, housekeeping does that."""
    check_free(slug := study.slug)
    state = study.state
    study.slug, study.hidden, study.state = hidden_slug(), Study.Hidden.PARTIAL, Study.State.DRAFT
    with holding(study):
        study.save(force_insert=True)
        try:
            with shared(PHOTOS_LOCK):
                yield
            try:
                with transaction.atomic():
                    Study._base_manager.filter(pk=study.pk).update(slug=slug, hidden="", state=state)
            except IntegrityError:
                check_free(slug)
                raise
        except HowhardError:
            finish_deleting(study)
            raise
    study.refresh_from_db()
    update_statistics()


class Filler:
    def __init__(self, study: Study, progress: Progress) -> None:
        self.study, self.progress = study, progress
        self.ids: dict[Table, dict[int, int]] = defaultdict(dict)
        """New ids by old ones, in the same order."""

    def add(
        self, table: Table, names: list[str], lines: Iterable[bytes], amend: Callable[[Row], object] | None = None
    ) -> None:
        """`amend` changes a row that has its new ids, in the transaction that stores it."""
        keys = {key.attname: key.related_model for key in keys_of(table) if key != CIRCULAR}
        keys = {name: target for name, target in keys.items() if target in study_tables()}
        for batch in rows.in_batches(lines, len(names)):
            self.progress(f"Copying the {table._meta.verbose_name_plural}", 0, 1)
            found = [dict(zip(names, json.loads(line), strict=True)) for line in batch]
            with turn():
                for row, pk in zip(found, rows.reserve_ids(table, len(found)), strict=True):
                    self.ids[table][row["id"]] = row["id"] = pk
                    self._renew(row, keys)
                    if amend:
                        amend(row)
                rows.insert(table, names, [list(row.values()) for row in found])

    def _renew(self, row: Row, keys: dict[str, Table]) -> None:
        for name, target in keys.items():
            if target is Study:
                row[name] = self.study.pk
            elif row[name] is not None:
                row[name] = self.ids[target][row[name]]
