"""The one table reader, for CSV files and Excel workbooks as people save them. Every cell stays text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from howhard.files.cells import MISSING, DecimalMarks, Row
from howhard.files.table_headers import Columns, assume_order, find_header, plain_header
from howhard.files.table_lines import Line, NoSuchColumns, Table, check_width, opened, without_totals

__all__ = [
    "IMAGE_HEADERS",
    "MISSING",
    "SCORE_COLUMNS",
    "Columns",
    "NoSuchColumns",
    "Row",
    "Unread",
    "is_predicted",
    "origin_of",
    "plain_header",
    "read_header",
    "read_score_rows",
    "read_table",
    "score_of",
    "stream_table",
    "table_rows",
]
IMAGE_HEADERS = ("image", "image id", "image name", "filename", "file", "img", "stimulus", "path", "id", "name")
SCORE_COLUMNS = {
    "image": IMAGE_HEADERS,
    "score": ("score", "difficulty", "difficulty score", "vsd"),
    "simulated": ("simulated",),
}
_MARKED_SCORE_COLUMNS = {**SCORE_COLUMNS, "origin": ("origin",), "unfamiliar": ("unfamiliar",)}
MAX_SCORE = 1e15  # statistics take powers of scores, which must not overflow


def read_score_rows(path: Path, unread: "Unread | None" = None) -> list[Row]:
    """With the columns by which our own files say where their scores come from."""
    return read_table(path, _MARKED_SCORE_COLUMNS, ["simulated", "origin", "unfamiliar"], ["score"], unread=unread)


def origin_of(row: Row) -> str:
    """Of one of `read_score_rows`, or empty. `predict --details` is known by its columns."""
    return row.cells.get("origin", "predicted" * ("unfamiliar" in row.cells)).lower()


def is_predicted(row: Row) -> bool:
    """Whether it is, or may be. Such a score must not pass for people's."""
    return origin_of(row) in ("predicted", "mixed")


def score_of(row: Row) -> float | None:
    """Of a row of `SCORE_COLUMNS`. None where the cell is empty."""
    if (score := row.number("score")) is not None and abs(score) > MAX_SCORE:
        raise row.error(f"the score {row.cells['score']} is beyond the limit of {MAX_SCORE:g}, in either direction")
    return score


@dataclass
class Unread:
    """What a table holds besides the rows and columns that were asked for."""

    rows: Counter[str] = field(default_factory=Counter)
    """By the reason, which reads on from "3 rows"."""
    columns: list[str] = field(default_factory=list)


def read_table(
    path: Path,
    columns: Columns,
    optional: Sequence[str] = (),
    numeric: Sequence[str] = (),
    trailing: Sequence[str] = (),
    unread: Unread | None = None,
) -> list[Row]:
    """All the rows of `stream_table`, so that any error comes before the first is used."""
    return list(stream_table(path, columns, optional, numeric, trailing, unread))


def stream_table(
    path: Path,
    columns: Columns,
    optional: Sequence[str] = (),
    numeric: Sequence[str] = (),
    trailing: Sequence[str] = (),
    unread: Unread | None = None,
) -> Iterator[Row]:
    """Read the `columns`, each known by the first of its header names that is there; `optional` ones may be absent.

    A file with no header that we know must hold the required columns, in order, and may go on with the `trailing`
    ones. Its first row is taken for a header if it has no digits, and words where the `numeric` columns are. A last
    row of totals is passed over.
    """
    required = [column for column in columns if column not in optional]
    with opened(path, lambda sample: find_header(path, sample, columns, required) is not None) as table:
        yield from table_rows(path, table, columns, optional, numeric, trailing, unread)


def table_rows(
    path: Path,
    table: Table,
    columns: Columns,
    optional: Sequence[str] = (),
    numeric: Sequence[str] = (),
    trailing: Sequence[str] = (),
    unread: Unread | None = None,
) -> Iterator[Row]:
    """As `stream_table`, for a reader that has opened the table to look at its header."""
    required = [column for column in columns if column not in optional]
    sample = table.sample
    header, places = find_header(path, sample, columns, required) or assume_order(
        path, sample, columns, required, trailing, numeric
    )
    names = sample[header][1] if header >= 0 else []
    width = max(len(names), max(places.values()) + 1)
    checks = [DecimalMarks(column, table.separator) for column in numeric if column in places]
    unread = unread or Unread()
    unread.columns += [name for at, name in enumerate(names) if name and at not in places.values()]
    unread.rows["above the table"] += max(header, 0)
    for line, cells in without_totals(chain(sample[header + 1 :], table.rest), unread.rows):
        if table.separator:
            check_width(path, (line, cells), width)
        if cells == names:  # files that were joined
            unread.rows["with the header again"] += 1
            continue
        row = Row(path, line, {name: cells[at] if at < len(cells) else "" for name, at in places.items()})
        for check in checks:
            check.see(row)
        yield row
    for check in checks:
        check.finish()


def read_header(path: Path, any_of: Sequence[str]) -> list[str]:
    """The first row that holds one of these header names, for readers that choose columns by more than a name."""
    wanted = set(map(plain_header, any_of))

    def header_in(sample: list[Line]) -> list[str]:
        return next((cells for _, cells in sample if len(cells) > 1 and wanted & set(map(plain_header, cells))), [])

    with opened(path, lambda sample: bool(header_in(sample))) as table:
        if header := header_in(table.sample):
            return header
    raise NoSuchColumns(path, f"found no header row with a column named {' or '.join(any_of[:4])}")
