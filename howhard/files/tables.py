"""The one table reader, for CSV files as people and spreadsheets save them. Every cell stays text."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from howhard.errors import HowhardError
from howhard.files.csv_export import undo_text_guard

SEPARATORS = "\t;,|"
MAX_BYTES = 1 << 30
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "undefined", "-", "[]"})
IMAGE_HEADERS = ("image", "image id", "image name", "filename", "file", "img", "stimulus", "path", "id", "name")
SCORE_COLUMNS = {
    "image": IMAGE_HEADERS,
    "score": ("score", "difficulty", "difficulty score", "vsd"),
    "simulated": ("simulated",),
}
_FLAGS = dict.fromkeys(("1", "true", "yes", "y", "correct"), True) | dict.fromkeys(
    ("0", "false", "no", "n", "incorrect", "wrong"), False
)
_SUMMARY_LABELS = ("total", "grand total", "sum", "mean", "average")
_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")

Lines = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]

    def error(self, cause: str) -> HowhardError:
        return HowhardError(f"{self.path}, line {self.line}: {cause}")

    def flag(self, column: str) -> bool | None:
        text = self.cells[column].lower().removesuffix(".0")
        if text not in MISSING and text not in _FLAGS:
            raise self.error(f"{column} is {self.cells[column]!r}, not 1 or 0")
        return _FLAGS.get(text)

    def number(self, column: str, unit: str = "") -> float | None:
        """The cell as a number, with a decimal point or comma; None where it is empty or says so."""
        text = self.cells[column].removesuffix(unit).strip().replace("\N{MINUS SIGN}", "-")
        if len(text) > 2 and text[0] + text[-1] == "[]" and "," not in text:  # PsychoPy's list of one key press
            text = text[1:-1]
        if text.lower() in MISSING:
            return None
        if not _NUMBER.fullmatch(text) or not math.isfinite(value := float(text.replace(",", "."))):
            raise self.error(f"the {column} {text!r} is not a number")
        return value


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = (), numeric: Sequence[str] = ()
) -> list[Row]:
    """Read the `columns`, each known by the first of its header names that is there; `optional` ones may be absent.

    A file with no header that we know must hold exactly the required columns, in order. Its first row is taken for
    a header if it has no digits, and words where the `numeric` columns are. A last row of totals is passed over.
    """
    text = _read_text(path)
    lines = list(_split(path, text, _find_separator(path, text)))
    while lines and lines[-1][1][0].lower() in _SUMMARY_LABELS:
        lines.pop()
    if not lines:
        raise HowhardError(f"{path}: the file holds no rows")
    required = [column for column in columns if column not in optional]
    header, places = _find_header(path, lines, columns, required) or _assume_order(
        path, lines, columns, required, numeric
    )
    width = len(lines[header][1]) if header >= 0 else 0
    rows = []
    for line, cells in lines[header + 1 :]:
        if len(cells) > max(width, len(required)):
            raise HowhardError(
                f"{path}, line {line}: {len(cells)} cells where {max(width, len(required))} are expected; "
                "put quotes around a cell that holds the separator"
            )
        if header < 0 or cells != lines[header][1]:  # files that were joined repeat their header
            rows.append(Row(path, line, {name: cells[at] if at < len(cells) else "" for name, at in places.items()}))
    for column in places.keys() & set(numeric):
        _check_one_decimal_mark(rows, column)
    return rows


def read_header(path: Path, any_of: Sequence[str]) -> list[str]:
    """The first row that holds one of these header names, for readers that choose columns by more than a name."""
    text = _read_text(path)
    wanted = set(map(plain_header, any_of))
    for _, cells in islice(_split(path, text, _find_separator(path, text)), _SAMPLE_ROWS):
        if len(cells) > 1 and wanted.intersection(map(plain_header, cells)):
            return cells
    raise HowhardError(f"{path}: found no header row with a column named {' or '.join(any_of[:4])}")


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HowhardError(f"{path}: the file is over the limit of {MAX_BYTES >> 30} GB")
        data = path.read_bytes()
    except OSError as error:
        raise HowhardError(f"{path}: {error.strerror}") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise HowhardError(f"{path}: this is a workbook or an archive; save the sheet as CSV")
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        matches = charset_normalizer.from_bytes(data)
        # A few accented letters fit many code pages; Western Windows is what spreadsheets mostly write.
        match = next((m for m in matches if "cp1252" in m.could_be_from_charset), matches.best())
        if match is None:
            raise HowhardError(f"{path}: this is not a text file") from None
        text = str(match)
    if "\0" in text:
        raise HowhardError(f"{path}: this is not a text file, or it is UTF-16 with no byte-order mark")
    return unicodedata.normalize("NFC", text).rstrip("\x1a")


def _split(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with their line numbers and without their trailing empty cells."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [undo_text_guard(cell.strip()) for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (reader.line_num == 1 and cells[0].lower().startswith("sep=")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise HowhardError(f"{path}, line {reader.line_num}: {error}") from error


def _find_separator(path: Path, text: str) -> str:
    """The separator that cuts most rows into one number of cells. Commas lose a tie: they may be decimal commas."""

    def regular_rows(separator: str) -> int:
        widths = Counter(len(cells) for _, cells in islice(_split(path, text, separator), _SAMPLE_ROWS))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(SEPARATORS, key=regular_rows)
    return best if regular_rows(best) else " "


def _find_header(
    path: Path, lines: Lines, columns: Mapping[str, Sequence[str]], required: list[str]
) -> tuple[int, dict[str, int]] | None:
    """The index of the header's row, and the place of each column."""
    for index, (line, cells) in enumerate(lines[:_SAMPLE_ROWS]):
        headers = [plain_header(cell) for cell in cells]
        found = {
            column: next((name for name in map(plain_header, names) if name in headers), None)
            for column, names in columns.items()
        }
        if all(found[column] for column in required):
            if twice := [name for name in found.values() if name and headers.count(name) > 1]:
                raise HowhardError(f"{path}, line {line}: two columns are named {twice[0]!r}")
            return index, {column: headers.index(name) for column, name in found.items() if name}
    return None


def _assume_order(
    path: Path, lines: Lines, columns: Mapping[str, Sequence[str]], required: list[str], numeric: Sequence[str]
) -> tuple[int, dict[str, int]]:
    """The index of the last row above the data, and the place of each column."""
    widths = Counter(len(cells) for _, cells in lines[:_SAMPLE_ROWS] if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 1
    if width != len(required):
        wanted = " and ".join(f"{column} ({', '.join(columns[column][:4])})" for column in required)
        raise HowhardError(f"{path}, line {lines[0][0]}: found {width} columns, and no header that names {wanted}")
    places = {column: at for at, column in enumerate(required)}
    first = next(index for index, (_, cells) in enumerate(lines) if len(cells) == width)
    cells = [lines[first][1][places[column]].lower() for column in numeric if column in places]
    has_digits = any(character.isdigit() for character in "".join(lines[first][1]))
    is_header = not has_digits and any(cell[:1].isalpha() and cell not in MISSING for cell in cells)
    return first if is_header else first - 1, places


def _check_one_decimal_mark(rows: list[Row], column: str) -> None:
    """Beside 3.5, the comma of 1,234 is more likely to mark thousands than decimals."""
    with_point = next((row for row in rows if "." in row.cells[column]), None)
    with_comma = next((row for row in rows if "," in row.cells[column]), None)
    if with_point and with_comma:
        raise with_comma.error(
            f"the {column} {with_comma.cells[column]!r} has a comma and line {with_point.line} has a point; "
            "write numbers with one decimal mark and no thousands separator"
        )


def plain_header(header: str) -> str:
    """Without case, spaces or punctuation, so that "RT (ms)" is rt_ms."""
    return re.sub(r"[\W_]+", "", header).lower()
