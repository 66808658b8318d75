"""Writing CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

# A spreadsheet that splits on semicolons or tabs heeds no quotes in mid-line, so it starts cells inside ours.
_FORMULA = re.compile(r"""^(?='*[=+\-@\t\r])|(?<=[;\t\n])(?='*[ "]*[=+\-@])""")
_GUARD = re.compile(r"""^'(?='*[=+\-@\t\r])|(?<=[;\t\n])'(?='*[ "]*[=+\-@])""")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """One line at a time, so that a long export streams. None becomes an empty cell, and booleans 1 and 0."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\r\n")  # with "\n", a cell that holds a lone \r is not quoted
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield buffer.getvalue()[:-2] + "\n"
        buffer.seek(0)
        buffer.truncate()


def undo_text_guard(cell: str) -> str:
    """Take off the apostrophes that `csv_lines` put on, so that an export can be imported again."""
    return _GUARD.sub("", cell) if "'" in cell else cell


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
