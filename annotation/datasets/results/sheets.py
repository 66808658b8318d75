"""A result file's rows under their header. Files that were joined end to end give a sheet each."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

from annotation.datasets.results.tools import TOOLS, USUAL_HEADERS
from howhard.files.cells import Row, is_number
from howhard.files.table_headers import plain_header
from howhard.files.table_lines import Line, NoSuchColumns, check_width, opened, without_totals


class Cells(dict[str, str]):
    """Only those that hold something."""

    def __missing__(self, header: str) -> str:
        return ""


@dataclass(eq=False)
class Sheet:
    path: Path
    """As the researcher knows it."""
    header: dict[str, None] = field(default_factory=dict)
    rows: list["ResultRow"] = field(default_factory=list)
    separator: str | None = None
    """None where a program wrote the numbers, and no spreadsheet can have."""
    person: str = ""
    """A name for whoever it is from, where there are several sheets or it was found in a folder."""

    def add(self, line: int, cells: Iterable[tuple[str, str]]) -> None:
        self.rows.append(ResultRow(self.path, line, Cells(pair for pair in cells if pair[1]), self))


@dataclass(frozen=True, slots=True)
class ResultRow(Row):
    sheet: Sheet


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


def table_sheets(path: Path, shown: Path, named: Collection[str], passed_over: Counter[str]) -> list[Sheet]:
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
        sheets = [_begin(shown, table.sample[start][1], table.separator)]
        for line, cells in without_totals(chain(table.sample[start + 1 :], table.rest), passed_over):
            if is_header(cells, sheets[-1].header):
                sheets.append(_begin(shown, cells, table.separator))
                continue
            if table.separator:
                check_width(path, (line, cells), len(sheets[-1].header))
            sheets[-1].add(line, zip(sheets[-1].header, cells, strict=False))
    return sheets


def twin_of(header: str) -> str:
    """What a second column of the same name goes by."""
    return f"{header} (again)"


def _begin(path: Path, cells: list[str], separator: str) -> Sheet:
    sheet = Sheet(path, separator=separator)
    for number, cell in enumerate(cells, 1):
        name = cell or f"column {number}"
        while name in sheet.header:
            name = twin_of(name)
        sheet.header[name] = None
    return sheet
