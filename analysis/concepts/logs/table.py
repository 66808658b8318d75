"""A log's rows with all their columns, from a table or from JSON, read once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from django.conf import settings

from analysis.concepts.logs.json_rows import is_json, json_rows
from howhard.files.spool import Spool
from howhard.files.table_lines import Line, opened
from howhard.files.tables import MISSING, Columns, Row, Unread, plain_header, table_rows

_MOST_VALUES = 300


class LogTable:
    """The rows wait in a temporary file, since what a column means may show only in its last."""

    def __init__(self, path: Path, rows: Iterable[Row], unread: Unread, has_header: bool = True) -> None:
        self.path, self.unread, self.has_header, self._rows = path, unread, has_header, Spool(settings.TEMP_DIR)
        self.values: dict[str, dict[str, None]] = defaultdict(dict)
        """By header: the first different values that say something."""
        self.filled: dict[str, int] = defaultdict(int)
        for row in rows:
            self._rows.append((row.line, row.cells))
            for header, cell in row.cells.items():
                seen = self.values[header]
                if cell.lower() not in MISSING:
                    self.filled[header] += 1
                    if len(seen) < _MOST_VALUES:
                        seen[cell] = None

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Row]:
        return (Row(self.path, line, cells) for line, cells in self._rows)


def read_log_table(path: Path, is_header: Callable[[list[str]], bool], known: set[str], in_order: Columns) -> LogTable:
    """With no header, the columns are those of `in_order`. Only a header that is not `known` may stand twice."""

    def header_in(sample: list[Line]) -> list[str]:
        return next((cells for _, cells in sample if is_header(cells)), [])

    unread = Unread()
    if is_json(path):
        return LogTable(path, json_rows(path), unread)
    with opened(path, lambda sample: bool(header_in(sample))) as table:
        if not (header := header_in(table.sample)):
            rows = table_rows(path, table, in_order, ["count"], ["count"], ["count"], unread)
            return LogTable(path, rows, unread, has_header=False)
        plain = [plain_header(cell) or cell for cell in header]
        used = (cell for cell, name in zip(header, plain, strict=True) if name in known or plain.count(name) == 1)
        return LogTable(path, table_rows(path, table, {cell: [cell] for cell in used if cell}, unread=unread), unread)
