"""Reading a click log: raw, with a row an event, or aggregated, with a count as in Clickture."""

import hashlib
import random
import re
from array import array
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
from django.conf import settings

from analysis.concepts.logs.columns import ColumnChoice, open_log
from analysis.concepts.logs.growth import Marks, occurrences
from analysis.concepts.logs.options import LogOptions
from analysis.concepts.logs.rows import Event, RowReader
from analysis.concepts.photo_names import without_parameters
from analysis.concepts.recording import NewClick
from howhard.errors import HowhardError
from howhard.files.spool import Spool
from howhard.files.tables import MISSING, Row
from howhard.progress import Progress, silent

NO_PHOTO = "with a photo that the study does not have"
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)
_KEY = re.compile("[0-9a-f]{32}")


class Photos(Protocol):
    def candidates(self, given: str) -> list[int]: ...


class Log:
    """A log that was checked whole. Its events are in a temporary file, and memory holds a few numbers for each."""

    def __init__(self, path: Path, photos: Photos, options: LogOptions, progress: Progress = silent) -> None:
        self.path, self.emulated = path, options.emulated
        self._candidates = lru_cache(100_000)(photos.candidates)
        progress("Reading the log", 0, 1)
        table = open_log(path, options.named, self._is_photo)
        if not len(table):
            raise HowhardError(f"{path}: the file holds no clicks")
        self.columns = ColumnChoice(table, options.named, self._is_photo)
        self.reader = RowReader(table, self.columns.headers, options.click_events)
        self.unread, self.passed_over = table.unread, self.reader.passed_over
        self.has_counts = "count" in self.columns.headers
        self.taken = self.usable = 0
        """Rows, and events."""
        self.unknown: tuple[int, str] | None = None
        """The line and the name of the first photo that the study lacks."""
        self._events = Spool(settings.TEMP_DIR)
        self._times, self._likenesses, self._marks = array("q"), array("q"), array("q")
        self._has_every_time = True
        for number, row in enumerate(table):
            if number % 10_000 == 0:
                progress("Reading the log", number, len(table))
            self._take(row)

    @property
    def marks(self) -> Marks:
        """Of the events with no time and no id, as they are written."""
        return Marks(np.asarray(self._marks, np.int64).reshape(-1, 3), len(self.columns.table.values))

    def clicks(self, series: np.ndarray, repeats: np.ndarray) -> Iterator[tuple[str, NewClick]]:
        """With their keys, in learning order. `series` and `repeats` name those that have `marks`."""
        timed_repeats = occurrences(np.asarray(self._likenesses))
        for at in map(int, self._order()):
            key, name, mark, image, image_id, query, kind, number, moment, emulated = self._events[at]
            if image_id is not None:
                time = None if moment is None else _EPOCH + moment * _MICROSECOND
                if mark is not None:
                    name = f"{series[mark]} {image} {repeats[mark]}"
                elif time and not name:
                    name = f"{time.isoformat()} {image} {timed_repeats[at]}"
                click = NewClick(name, image_id, query, time, number, emulated, kind)
                yield key or click.key, click

    def _take(self, row: Row) -> None:
        """Events on unknown photos keep their places, so that all have the same names once the photos are there."""
        events = self.reader.events(row)
        found = [self._photo(row, event.image) for event in events]
        for event, image_id in zip(events, found, strict=True):
            self._add(row, event, image_id)
        self.usable += len(found) - found.count(None)
        if None in found:
            self.passed_over.add(row, NO_PHOTO if not any(found) else f"in part, {NO_PHOTO}")
            self.unknown = self.unknown or (row.line, events[found.index(None)].image)
        elif events:
            self.taken += 1

    def _add(self, row: Row, event: Event, image_id: int | None) -> None:
        name, key, image = self.reader.cell(row, "id"), self.reader.cell(row, "key"), without_parameters(event.image)
        if key and not _KEY.fullmatch(key):
            raise row.error(f"the stream_key {key!r} is not as howhard wrote it; empty the cell for a row of your own")
        name = "" if name.lower() in MISSING else name
        moment = (event.time - _EPOCH) // _MICROSECOND if event.time else None
        core, mark = f"{image}\0{event.query}\0{event.kind}\0{self.has_counts}", None
        if not (name or key or event.time):
            others = sorted(cell for header, cell in row.cells.items() if header != self.columns.headers["image"])
            whole = core if self.has_counts else "\0".join([core, *filter(None, others)])
            mark = len(self._marks) // 3
            self._marks.extend((_mark(core), _mark(whole), event.number))
        emulated = self.emulated or ("emulated" in self.columns.headers and self._is_emulated(row))
        kind = event.kind.value
        self._events.append((key, name, mark, image, image_id, event.query, kind, event.number, moment, emulated))
        self._times.append(moment or 0)
        self._likenesses.append(hash(f"{name}\0{core}\0{moment}"))
        self._has_every_time &= moment is not None

    def _is_emulated(self, row: Row) -> bool:
        return bool(Row(row.path, row.line, {"emulated": self.reader.cell(row, "emulated")}).flag("emulated"))

    def _photo(self, row: Row, given: str) -> int | None:
        if len(found := self._candidates(given)) > 1:
            raise row.error(f"the image {given} could be any of {len(found)} photos; give its folder too")
        return found[0] if found else None

    def _is_photo(self, given: str) -> bool:
        return bool(self._candidates(given))

    def _order(self) -> np.ndarray:
        """By time, and otherwise as written if raw and shuffled if aggregated. An export is in its stream's order."""
        order = array("i", range(len(self._times)))
        if "key" in self.columns.headers:
            return np.asarray(order)
        if self.has_counts:  # such files are sorted, and a query's negatives would all be one other query's
            random.Random(0).shuffle(order)
        rows = np.asarray(order)
        return rows[np.asarray(self._times)[rows].argsort(kind="stable")] if self._has_every_time else rows


def _mark(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
