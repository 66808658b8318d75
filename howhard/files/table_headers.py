"""Finding a table's columns, by its header or by their order."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from howhard.files.cells import MISSING
from howhard.files.table_lines import Line, NoSuchColumns, usual_width
from howhard.files.text import UnreadableFile

Columns = Mapping[str, Sequence[str]]


def plain_header(header: str) -> str:
    """Without case, spaces or punctuation, so that "RT (ms)" is rt_ms."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header)).lower()


def find_header(
    path: Path, sample: list[Line], columns: Columns, required: list[str]
) -> tuple[int, dict[str, int]] | None:
    """The index of the header's row, and the place of each column."""
    known = {column: [plain_header(name) or name for name in names] for column, names in columns.items()}
    for index, (line, cells) in enumerate(sample):
        headers = [plain_header(cell) or cell for cell in cells]
        found = {column: next((name for name in names if name in headers), None) for column, names in known.items()}
        if all(found[column] for column in required):
            if twice := [name for name in found.values() if name and headers.count(name) > 1]:
                raise UnreadableFile(path, f"two columns are named {twice[0]!r}", line)
            return index, {column: headers.index(name) for column, name in found.items() if name}
    return None


def assume_order(
    path: Path,
    sample: list[Line],
    columns: Columns,
    required: list[str],
    trailing: Sequence[str],
    numeric: Sequence[str],
) -> tuple[int, dict[str, int]]:
    """The index of the last row above the data, and the place of each column."""
    body = [line for line in sample if not line[1][0].startswith("# ")] or sample
    margin = min(next(at for at, cell in enumerate(cells) if cell) for _, cells in body[len(body) // 2 :])
    width = usual_width(body)
    wanted = " and ".join(f"{column} ({', '.join(columns[column][:4])})" for column in required)
    misfit = NoSuchColumns(path, f"found {width - margin} columns, and no header that names {wanted}", body[0][0])
    if not 0 <= width - margin - len(required) <= len(trailing):
        raise misfit
    places = {column: at for at, column in enumerate([*required, *trailing], margin) if at < width}
    # Only a lone cell is a title: any other short or long row is data, whose faults must be named.
    first = next(line for line in body if sum(map(bool, line[1])) > 1 or len(line[1]) == width)
    named = {
        column: at
        for at, cell in enumerate(first[1])
        for column, names in columns.items()
        if plain_header(cell) in map(plain_header, names)
    }
    cells = [cell.lower() for column in numeric if column in places for cell in first[1][places[column] :][:1]]
    has_digits = any(character.isdigit() for character in "".join(first[1]))
    is_header = not has_digits and (required[0] in named or any(c[:1].isalpha() and c not in MISSING for c in cells))
    if is_header and any(places.get(column) != at for column, at in named.items()):
        raise misfit
    above = sample.index(first) - (not is_header)
    return above, places
