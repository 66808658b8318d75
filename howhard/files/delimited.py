"""Cutting a text file into rows of cells, whatever its separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from howhard.files.text import UnreadableFile

SEPARATORS = "\t;|,"
"""Commas come last, and so lose a tie: they may be decimal commas, or part of a text."""
_SAMPLE_CHARACTERS = 1 << 18
_SAMPLE_ROWS = 200
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_COMMA_OUTSIDE_NUMBER = re.compile(r"\D,|,\D")
_UNCLOSED = "a quotation mark opens a cell and none closes it; put the cell in quotes, and double the marks inside it"

csv.field_size_limit(64 << 20)  # a jsPsych cell may hold a whole page, or a mouse's path


class DelimitedText:
    def __init__(self, path: Path, text: TextIO) -> None:
        self.path, self.text = path, text
        sample = text.read(_SAMPLE_CHARACTERS)
        if sample.count("\0") > len(sample) / 10:
            raise UnreadableFile(path, "this is not a text file")
        lines = io.StringIO(sample).readlines()
        if len(sample) == _SAMPLE_CHARACTERS and len(lines) > 1:
            lines.pop()  # it is cut off
        self.separator = _find_separator(lines)
        self.dialect: dict[str, Any] = {"delimiter": self.separator, "skipinitialspace": True}
        if self.separator == "\t" and _is_unquoted_log(lines, text):
            self.dialect["quoting"] = csv.QUOTE_NONE

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of the line on which it begins."""
        used: list[str] = []
        number = 1
        try:
            for cells in csv.reader(self._lines(used), **self.dialect):
                if len(used) > 1:  # left to itself, csv lets a stray mark swallow the rows below it
                    next(csv.reader(used, strict=True, **self.dialect))
                    if self.separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                        raise UnreadableFile(self.path, _UNCLOSED, number)
                yield number, cells
                number += len(used)
                used.clear()
        except csv.Error as error:
            raise UnreadableFile(self.path, _UNCLOSED, number) from error

    def _lines(self, used: list[str]) -> Iterator[str]:
        self.text.seek(0)
        for number, line in enumerate(chain(self.text, [""]), 1):  # a cell that is still open takes the last one
            is_remark = line.startswith("```") or (number == 1 and line.lstrip('"').lower().startswith("sep="))
            used.append("" if is_remark and not used else line.lstrip("\ufeff"))  # joined files keep their marks
            yield used[-1]


def _is_unquoted_log(sample: list[str], text: TextIO) -> bool:
    """Marks stand where no CSV writer would leave them, more often than they may hide a tab or a line break."""
    with_tabs = [line for line in sample if "\t" in line]
    closed = [line for line in with_tabs if line.count('"') % 2 == 0]
    [(tabs, _)] = Counter(line.count("\t") for line in closed or with_tabs).most_common(1)
    text.seek(0)
    strays = hiding = 0
    for line in (line for line in text if '"' in line):
        if line.count("\t") == tabs:
            cells = (cell.strip() for cell in line.lstrip("\ufeff").split("\t"))
            strays += any('"' in cell and not _QUOTED.fullmatch(cell) for cell in cells)
        else:
            hiding += 1
    return strays > hiding


def _find_separator(lines: list[str]) -> str:
    """The one that cuts most rows into one number of cells. The later rows decide, since titles stand at the top."""

    def regular_share(separator: str) -> tuple[bool, float]:
        widths = [width for width in map(len, islice(_rows(lines, separator), _SAMPLE_ROWS)) if width]
        if separator == "\t":  # stray quotation marks must not hide the tabs
            plain = [line.count("\t") + 1 for line in lines[:_SAMPLE_ROWS] if line.strip()]
            widths = max(widths, plain, key=_regular_share)
        may_be_decimal = separator == "," and not any(map(_COMMA_OUTSIDE_NUMBER.search, lines[1:][-_SAMPLE_ROWS:]))
        share = _regular_share(widths[len(widths) // 3 :])
        return _regular_share(widths) > 0, share + (_has_header(widths) and not may_be_decimal)

    best = max(SEPARATORS, key=regular_share)
    return best if regular_share(best)[0] else " "


def _regular_share(widths: list[int]) -> float:
    return max(Counter(width for width in widths if width > 1).values(), default=0) / max(len(widths), 1)


def _has_header(widths: list[int]) -> bool:
    """Whether the first row is cut as most are, which a mark inside the cells of one column does not achieve."""
    return bool(widths) and widths[0] > 1 and widths.count(widths[0]) > len(widths) / 2


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    try:
        yield from csv.reader(filter(str.strip, lines), delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return  # reading the file proper names the line
