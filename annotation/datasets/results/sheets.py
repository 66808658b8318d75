"""A result file's rows under their header. Files that were joined end to end give a sheet each."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

from annotation.datasets.results.tools import HOWHARD, TOOLS, USUAL_HEADERS
from howhard.files.cells import AnyRow, is_number
from howhard.files.table_headers import plain_header
from howhard.files.table_lines import Line, NoSuchColumns, check_width, opened, without_totals


class Texts(dict[str, int]):
    """Numbers each different text, so that it is held once however many cells have it."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.by_number = [""]

    def __missing__(self, text: str) -> int:
        self[text] = number = len(self.by_number)
        self.by_number.append(text)
        return number


@dataclass(eq=False)
class Sheet:
    """Choosing a column takes all of its cells, so they stay in memory: by column, at four bytes a cell."""

    path: Path
    """As the researcher knows it."""
    texts: Texts
    header: dict[str, None] = field(default_factory=dict)
    separator: str | None = None
    """None where a program wrote the numbers, and no spreadsheet can have."""
    person: str = ""
    """A name for whoever it is from, where there are several sheets or it was found in a folder."""
    lines: array = field(default_factory=lambda: array("I"))
    columns: dict[str, array] = field(default_factory=lambda: defaultdict(lambda: array("I")))
    """The numbers of the texts, as far as the column's last filled cell."""
    unread: Collection[str] = ()
    """Headers whose cells are not kept."""

    def add(self, line: int, cells: Iterable[tuple[str, str]]) -> None:
        above = len(self.lines)
        for header, cell in cells:
            if cell and header not in self.unread:
                if len(column := self.columns[header]) < above:
                    column.extend([0] * (above - len(column)))
                column.append(self.texts[cell])
        self.lines.append(line)

    @property
    def rows(self) -> Iterator["ResultRow"]:
        return (ResultRow(self, at) for at in range(len(self.lines)))


class ResultRow(AnyRow):
    __slots__ = ("at", "sheet")

    def __init__(self, sheet: Sheet, at: int) -> None:
        self.sheet, self.at = sheet, at

    def __getitem__(self, header: str) -> str:
        column = self.sheet.columns.get(header, ())
        return self.sheet.texts.by_number[column[self.at]] if self.at < len(column) else ""

    @property
    def cells(self) -> "ResultRow":
        return self

    @property
    def path(self) -> Path:  # type: ignore[override]
        return self.sheet.path

    @property
    def line(self) -> int:  # type: ignore[override]
        return self.sheet.lines[self.at]


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """Also without what Gorilla puts before a researcher's own column, and E-Prime after it."""
    return plain_header(re.sub(r"^Spreadsheet[:.]+|(?<=\w)\[(Session|Block|\w*Trial|LogLevel\d+)\]$", "", header))


_KNOWN = {
    header_key(name)
    for headers in (USUAL_HEADERS, *(tool.headers for tool in TOOLS))
    for name in chain(*headers.values())
    if "{" not in name
}


def table_sheets(
    path: Path, shown: Path, texts: Texts, named: Collection[str], passed_over: Counter[str]
) -> list[Sheet]:
    known = _KNOWN | set(map(header_key, named))

    def known_names(cells: list[str]) -> int:
        return len({cell for cell in cells if header_key(cell) in known or cell.lower().endswith(".rt")})

    def fit(line: Line) -> int:
        return known_names(line[1]) if sum(map(bool, line[1])) > 1 else 0

    def is_header(cells: list[str], above: Collection[str]) -> bool:
        filled = set(filter(None, cells))
        if len(filled) < 2 or any(cell[0].isdigit() and is_number(cell) for cell in filled):
            return False
        return 2 * len(filled.intersection(above)) > len(filled) or 2 * known_names(cells) > max(len(filled), 4)

    with opened(path, lambda sample: max(map(fit, sample), default=0) > 1) as table:
        fits = list(map(fit, table.sample))
        if not max(fits):
            raise NoSuchColumns(path, "found no header row with a column named image, rt or participant")
        # A title may hold a known word, and a later header may hold more of them than the first.
        start = next(at for at, count in enumerate(fits) if 2 * count > max(fits))
        passed_over["above the table"] += start
        sheets = [_begin(shown, texts, table.sample[start][1], table.separator, named)]
        for line, cells in without_totals(chain(table.sample[start + 1 :], table.rest), passed_over):
            if is_header(cells, sheets[-1].header):
                sheets.append(_begin(shown, texts, cells, table.separator, named))
                continue
            if table.separator:
                check_width(path, (line, cells), len(sheets[-1].header))
            sheets[-1].add(line, zip(sheets[-1].header, cells, strict=False))
    return sheets


def twin_of(header: str) -> str:
    """What a second column of the same name goes by."""
    return f"{header} (again)"


def _begin(path: Path, texts: Texts, cells: list[str], separator: str, named: Collection[str]) -> Sheet:
    sheet = Sheet(path, texts, separator=separator)
    for number, cell in enumerate(cells, 1):
        name = cell or f"column {number}"
        while name in sheet.header:
            name = twin_of(name)
        sheet.header[name] = None
    # It differs in every row, so it would take a third of the memory, and the new study sets its own.
    if HOWHARD.wrote(cells) and header_key("received_at") not in map(header_key, named):
        sheet.unread = ("received_at",)
    return sheet
