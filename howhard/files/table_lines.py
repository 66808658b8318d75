"""Opening a CSV file or a workbook as the lines of one table."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from howhard.files.cells import is_number
from howhard.files.csv_export import undo_text_guard
from howhard.files.delimited import DelimitedText
from howhard.files.text import UnreadableFile, as_text, open_bytes
from howhard.files.workbooks import is_workbook, open_sheets

MAX_BYTES = 1 << 30
_SUMMARY_LABELS = ("total", "totals", "grand total", "sum", "mean", "average")
_SAMPLE_ROWS = 200

Line = tuple[int, list[str]]


class NoSuchColumns(UnreadableFile):
    """The file is a table, but not of the kind that was asked for."""


class Table(NamedTuple):
    sample: list[Line]
    rest: Iterator[Line]
    separator: str


@contextmanager
def opened(path: Path, has_header: Callable[[list[Line]], bool]) -> Iterator[Table]:
    """Of a workbook, the one sheet that has the header, or else the one that has several columns."""
    with open_bytes(path, MAX_BYTES) as stream:
        if not is_workbook(path, stream):
            with as_text(path, stream) as text:
                rows = DelimitedText(path, text)
                yield _only(path, {"": _begin(rows, rows.separator)})
            return
        with open_sheets(path, stream, MAX_BYTES) as sheets:
            tables = {sheet.name: _begin(sheet, "") for sheet in sheets}
            with_header = {name: table for name, table in tables.items() if has_header(table.sample)}
            with_columns = {name: table for name, table in tables.items() if usual_width(table.sample) > 1}
            yield _only(path, with_header or with_columns or dict(islice(tables.items(), 1)))


def _only(path: Path, tables: dict[str, Table]) -> Table:
    if len(tables) > 1:
        names = " and ".join(map(repr, list(tables)[:2]))
        raise UnreadableFile(path, f"the sheets {names} could each be the table; hide or remove all but one")
    if not any(table.sample for table in tables.values()):
        raise NoSuchColumns(path, "the file holds no rows")
    return next(iter(tables.values()))


def _begin(rows: Iterable[Line], separator: str) -> Table:
    lines = _filled(rows)
    return Table(list(islice(lines, _SAMPLE_ROWS)), lines, separator)


def _filled(rows: Iterable[Line]) -> Iterator[Line]:
    """The rows that hold something, without their trailing empty cells."""
    for line, raw in rows:
        cells = [undo_text_guard(unicodedata.normalize("NFC", cell).replace("\0", "").strip()) for cell in raw]
        while cells and cells[-1] in ("", "\x1a"):
            cells.pop()
        if cells:
            yield line, cells


def without_totals(lines: Iterable[Line], passed_over: Counter[str]) -> Iterator[Line]:
    held: list[Line] = []
    for line, cells in lines:
        label, *others = filter(None, cells)
        held.append((line, cells))
        if label.lower().rstrip(":") not in _SUMMARY_LABELS or not all(map(is_number, others)):
            yield from held
            held.clear()
    passed_over["of totals"] += len(held)


def check_width(path: Path, line: Line, width: int) -> None:
    if len(line[1]) > width:
        cause = f"{len(line[1])} cells where {width} are expected"
        raise UnreadableFile(path, f"{cause}; put quotes around a cell that holds the separator", line[0])


def usual_width(sample: list[Line]) -> int:
    widths = Counter(len(cells) for _, cells in sample if sum(map(bool, cells)) > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)
