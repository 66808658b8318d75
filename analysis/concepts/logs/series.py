"""Naming the rows that have no time and no id, so that a log which has grown gives its old rows their old names."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.concepts.logs.growth import CORE, WHOLE, Marks, occurrences, places_in
from analysis.concepts.models import ClickStream, LogSeries
from howhard.files.text import printable

_REPEAT = 3
"""A series keeps each row's repeat beside its marks, since later rows may be put before it."""


@dataclass
class Names:
    series: np.ndarray
    repeats: np.ndarray
    """Which occurrence in its series each row is."""
    continued: str = ""
    """The earlier file that this one goes on from."""
    changed: LogSeries | None = None
    """To be saved before the rows are."""


def name_rows(stream: ClickStream, path: Path, marks: Marks, separate: bool) -> Names:
    names = Names(np.empty(len(marks.rows), object), np.zeros(len(marks.rows), int))
    free, home, newest_first = np.arange(len(marks.rows)), None, False
    for series in () if separate or not len(free) else stream.series.order_by("-length", "pk").iterator(1):
        if home and not series.length <= len(free):  # a further one counts only whole, as where files were joined
            continue
        earlier = _marks(series)
        if (places := places_in(earlier, Marks(marks.rows[free], marks.width))) is None:
            continue
        same, places, free = free[places >= 0], places[places >= 0], free[places < 0]
        names.series[same], names.repeats[same] = series.name, earlier.rows[places, _REPEAT]
        if not home:
            earlier.rows[places, WHOLE] = marks.rows[same, WHOLE]
            home, rows, names.continued = series, earlier.rows, series.file_name
            newest_first = same[0] == len(free)
    if len(free):
        if not home:
            home, rows = LogSeries(stream=stream, name=_new_name(stream, path)), np.empty((0, 4), np.int64)
        repeats = occurrences(np.append(rows[:, CORE], marks.rows[free, CORE]))[len(rows) :]
        names.series[free], names.repeats[free] = home.name, repeats
        added = np.column_stack([marks.rows[free], repeats])
        rows = np.concatenate([added, rows] if newest_first else [rows, added])
        home.file_name, home.width, home.length = printable(path.name)[:255], marks.width, len(rows)
        home.marks, names.changed = rows.astype("<i8").tobytes(), home
    return names


def _marks(series: LogSeries) -> Marks:
    return Marks(np.frombuffer(series.marks, "<i8").reshape(series.length, 4).copy(), series.width)


def _new_name(stream: ClickStream, path: Path) -> str:
    """The file's hash, which named such rows before there were series."""
    if path.is_file():
        with path.open("rb") as source:
            if not stream.series.filter(name=(name := hashlib.file_digest(source, "sha256").hexdigest())).exists():
                return name
    return uuid.uuid4().hex
