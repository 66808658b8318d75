"""The unit of a file's times, and the times that cannot be right."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median, median_low

from annotation.datasets.results.answer_rows import time_of
from annotation.datasets.results.layout import Layout
from annotation.datasets.results.records import UNITS
from annotation.datasets.results.sheets import ResultRow, Sheet
from annotation.datasets.results.tools import MS_HEADERS, SECONDS_HEADERS
from howhard.errors import HowhardError
from howhard.files.cells import DecimalMarks, Row

PLAUSIBLE_MEDIAN_MS = (50, 60_000)
_OTHER_SCALE = 200  # units are 1,000 apart, and people perhaps 5
_LOST_POINT = "has lost its decimal point, as when a spreadsheet takes that for a thousands separator"
_USE_ORIGINAL = "import the file as the program wrote it"


@dataclass
class _Timed:
    """The rows that have a time, each with it."""

    rows: list[ResultRow]
    times: list[float | None]

    def __iter__(self) -> Iterator[tuple[ResultRow, float]]:
        return ((row, time) for row, time in zip(self.rows, self.times, strict=True) if time is not None)


def read_times(layout: Layout, person_of: Callable[[ResultRow], str]) -> tuple[list[float | None], str]:
    """Each row's time in milliseconds, and a sentence on the unit."""
    header = layout.columns["rt"]
    unit, because = (layout.hints.unit, "as --unit says") if layout.hints.unit else _stated_unit(layout)
    _check_marks(layout)
    times = [_cell(layout, row).number("rt", unit) for row in layout.rows]
    timed = _Timed(layout.rows, times)
    middle = median(time for _, time in timed)
    if not unit:
        raise HowhardError(
            f"{layout.path}: is {header!r} in seconds or milliseconds? Its median is {middle:g}. "
            "Say which with --unit s or --unit ms"
        )
    _check_people(timed, unit, lambda row: (person_of(row), layout.cell(row, "sitting"), row.sheet))
    _check_points(layout, timed, unit)
    if not _is_plausible(middle, unit):
        raise HowhardError(
            f"{layout.path}: with --unit {unit}, the median of {header!r} is {middle:g} {unit}. "
            f"It must be from {PLAUSIBLE_MEDIAN_MS[0]} ms to {PLAUSIBLE_MEDIAN_MS[1] // 1000} s; check the unit"
            if layout.hints.unit
            else f"{layout.path}: {header!r} should be in {unit}, but its median is {middle:g}; say which with --unit"
        )
    has_sure_decimals = layout.tool.name and any(time > 10 and time % 1 for _, time in timed)
    for row, time in timed:
        cell = time_of(layout, row)
        if time <= 0:
            raise row.error(f"the time {cell} is not above 0; leave the cell empty where there was no answer")
        if time * UNITS[unit] > 1e10:
            raise row.error(f"the time {cell} is over a hundred days")
        if unit == "ms" and not has_sure_decimals and re.fullmatch(r"[1-9][.,]\d{3}\s*(ms)?", cell):
            raise row.error(f"{cell} ms looks like a thousands separator, or like seconds; write it without one")
    if lists := sum(time_of(layout, row) != row[header] for row, _ in timed):
        layout.notes.append(f"Rows with several times ({lists:,}) give their first key, or their last click.")
    note = f"Times are in {'milliseconds' if unit == 'ms' else 'seconds'}, {because}."
    for at, given in enumerate(times):  # in place, for a file of a million rows
        times[at] = None if given is None else round(given * UNITS[unit], 6)
    return times, note


def warn_of_a_ceiling(layout: Layout, times: list[float]) -> None:
    """`times` are the answers'. People do not hit the longest one again and again."""
    if times.count(longest := max(times, default=0)) <= 2:  # as usual, which spares counting every time
        return
    counts = Counter(times)
    if len(counts) > 2 and (count := counts.pop(longest)) > max(counts.values()):
        layout.warnings.append(
            f"{layout.path}: the longest time, {longest:g} ms, comes {count:,} times, and counts as an answer. If it "
            "is a deadline or a code for no answer, empty those cells, and give --deadline-ms"
        )


def _stated_unit(layout: Layout) -> tuple[str, str]:
    header = layout.columns["rt"]
    for unit, headers in (("ms", MS_HEADERS), ("s", SECONDS_HEADERS)):
        if header in layout.find(headers):
            return unit, "as the header says"
    if header in layout.own("rt") or layout.component_of(header):
        return layout.tool.unit, f"as {layout.tool.name} writes them"
    return "", ""


def _is_plausible(middle: float, unit: str) -> bool:
    return PLAUSIBLE_MEDIAN_MS[0] <= middle * UNITS[unit] <= PLAUSIBLE_MEDIAN_MS[1]


def _cell(layout: Layout, row: ResultRow) -> Row:
    return Row(row.path, row.line, {"rt": time_of(layout, row)})


def _check_marks(layout: Layout) -> None:
    checks: dict[Sheet, DecimalMarks] = {}
    for row in layout.rows:
        cell = _cell(layout, row)
        if re.fullmatch(r"\d{1,3}([.,])\d{3}(\1\d{3})+", text := cell.cells["rt"]):
            raise row.error(f"the time {text} {_LOST_POINT}; {_USE_ORIGINAL}")
        if (separator := row.sheet.separator) is not None:
            if row.sheet not in checks:
                checks[row.sheet] = DecimalMarks("rt", separator)
            checks[row.sheet].see(cell)
    for check in checks.values():
        check.finish()


def _check_people(timed: _Timed, unit: str, sitting_of: Callable[[ResultRow], tuple[str, str, Sheet]]) -> None:
    sittings = defaultdict(list)
    for row, time in timed:
        sittings[sitting_of(row)].append(time)
    middles = {key: median_low(times) for key, times in sittings.items()}
    if not (sound := [middle for middle in middles.values() if _is_plausible(middle, unit)]):
        return
    usual = median(sound)
    for key, middle in middles.items():
        if middle > 0 and not _is_plausible(middle, unit) and max(middle / usual, usual / middle) > _OTHER_SCALE / 2:
            raise next(row for row, _ in timed if sitting_of(row) == key).error(
                f"{key[0]}'s times have a median of {middle:g} and the others' of {usual:g}, so they are in another "
                f"unit or have lost their decimal point; write them all in {unit}"
            )


def _check_points(layout: Layout, timed: _Timed, unit: str) -> None:
    """1.204 s becomes 1204, while 0.612 stays: no number with thousands begins with 0."""
    whole = ((row, time) for row, time in timed if row.sheet.separator is not None and not time % 1)
    decimals = [time for _, time in timed if time % 1]
    if not decimals or not _is_plausible(usual := median(decimals), unit):
        return
    for row, time in whole:
        if time > _OTHER_SCALE * usual:
            cause = f"the time {time_of(layout, row)} stands among times of about {usual:g}, so it {_LOST_POINT}"
            raise row.error(f"{cause}; {_USE_ORIGINAL}, or empty the cell")
