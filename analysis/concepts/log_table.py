"""Reading a click log: raw, with a row a click, or aggregated, with a count as in Clickture."""

import hashlib
import random
import re
from array import array
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from django.conf import settings

from analysis.concepts.log_times import Times
from analysis.concepts.models import MAX_COUNT, MAX_QUERY_LENGTH
from analysis.concepts.recording import NewClick
from howhard.errors import HowhardError
from howhard.files.spool import Spool
from howhard.files.tables import IMAGE_HEADERS, MISSING, NoSuchColumns, Row, plain_header, read_header, stream_table

_COLUMNS = {
    "image": (*(name for name in IMAGE_HEADERS if name not in ("id", "name")), "image key", "key", "photo"),
    "query": ("query", "query text", "search", "search query", "search term", "keyword", "q"),
    "count": ("count", "clicks", "click count", "click", "num clicks", "n clicks", "total clicks", "frequency", "n"),
    "time": ("timestamp", "datetime", "click time", "event time", "clicked at", "created at", "time", "ts", "date"),
    "id": ("click id", "event id", "id"),
}
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


class Log:
    """A log's rows in a temporary file. Memory holds four numbers for each, by which they are put in order."""

    def __init__(self) -> None:
        self.records, self.file_hash = Spool(settings.TEMP_DIR), ""
        self.times, self.likenesses = array("q"), array("q")
        self.has_counts, self.has_every_time = False, True

    def add(self, row: Row, image_id: int | None, query: str, clicks: int, time: datetime | None) -> None:
        name, image = row.cells.get("id", ""), row.cells["image"]
        moment = (time - _EPOCH) // _MICROSECOND if time else None
        name = "" if name.lower() in MISSING else name
        self.records.append((name, image, image_id, query, clicks, moment))
        self.times.append(moment or 0)
        self.likenesses.append(hash(f"{name}\0{image}\0{query}\0{moment}"))
        self.has_counts = "count" in row.cells
        self.has_every_time &= time is not None

    def clicks(self, emulated: bool = False) -> Iterator[NewClick]:
        """In learning order: by time, and otherwise as written if raw and shuffled if aggregated."""
        repeats = _occurrences(np.asarray(self.likenesses))
        for at in map(int, self._order()):
            name, image, image_id, query, clicks, moment = self.records[at]
            if image_id is not None:
                time = None if moment is None else _EPOCH + moment * _MICROSECOND
                # A time names a click in any file. Without one, equal rows of two files are different clicks.
                name = name or f"{time.isoformat() if time else self.file_hash} {image} {repeats[at]}"
                yield NewClick(name, image_id, query, time, clicks, emulated)

    def _order(self) -> np.ndarray:
        order = array("i", range(len(self.times)))
        if self.has_counts:  # such files are sorted, and a query's negatives would all be one other query's
            random.Random(0).shuffle(order)
        rows = np.asarray(order)
        return rows[np.asarray(self.times)[rows].argsort(kind="stable")] if self.has_every_time else rows


def read_log(path: Path, image_of: Callable[[Row, str, int], int | None]) -> Log:
    """Checks the whole log. `image_of` takes a row with its query and count, and gives None for one to pass over."""
    log, times = Log(), Times(lambda: _rows(path))
    for row in _rows(path):
        query, time = " ".join(row.cells["query"].split()), times.of(row)
        if len(query) > MAX_QUERY_LENGTH:
            raise row.error(f"the query is longer than {MAX_QUERY_LENGTH} characters")
        log.add(row, image_of(row, query, clicks := _count(row)), query, clicks, time)
    if not log.times:
        raise HowhardError(f"{path}: the file holds no clicks")
    with path.open("rb") as stream:
        log.file_hash = hashlib.file_digest(stream, "sha256").hexdigest()
    return log


def _rows(path: Path) -> Iterator[Row]:
    """With no header, three columns are Clickture's, and two are an image and a query."""
    return stream_table(path, _COLUMNS, optional=("count", "time", "id"), numeric=["count"], trailing=["count"])


def _occurrences(values: np.ndarray) -> np.ndarray:
    """For each value, 1 at its first occurrence, 2 at its second, and so on."""
    order = values.argsort(kind="stable")
    ordered, counts = values[order], np.empty(len(values), np.int32)
    counts[order] = np.arange(1, len(values) + 1) - ordered.searchsorted(ordered)
    return counts


def unread_columns(path: Path) -> list[str]:
    """The columns that the import ignores. One may be a count or a time, under a name that we do not know."""
    try:
        headers = {plain_header(cell): cell for cell in read_header(path, _COLUMNS["query"]) if cell}
    except NoSuchColumns:
        return []
    read = [next((name for name in map(plain_header, names) if name in headers), "") for names in _COLUMNS.values()]
    return [cell for name, cell in headers.items() if name not in read] if all(read[:2]) else []


def _count(row: Row) -> int:
    if "count" not in row.cells:
        return 1
    count = row.number("count")
    if count is None or not 0 <= count <= MAX_COUNT or count % 1 or re.search(r"[.,]\d{3}$", row.cells["count"]):
        raise row.error(f"the count {row.cells['count']!r} is not a plain whole number from 0 to {MAX_COUNT}")
    return int(count)
