"""A log in JSON Lines, or in one JSON array, as the rows of a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.datasets.results.logs import cell_text, json_records
from howhard.files.table_lines import MAX_BYTES
from howhard.files.tables import Row
from howhard.files.text import UnreadableFile, as_text, beginning, open_bytes

_MAX_DEPTH = 8
_RESULTS = ("result", "hit", "impression", "shown", "item", "image", "photo", "click", "event")


def is_json(path: Path) -> bool:
    return path.is_file() and bool(re.match(r'[\s\[]*\{\s*"', beginning(path)))  # a look would use up a pipe


def json_rows(path: Path) -> Iterator[Row]:
    """A nested name has dots, as in `photo.id`. A search that lists its results as objects gives a row for each."""
    for line, record in _records(path):
        lists: dict[str, list[Any]] = {}
        cells = _flat(record, "", lists)
        name = next((name for each in _RESULTS for name in lists if each in name.lower()), "")
        for result in lists.get(name, [{}]):
            yield Row(path, line, cells | _flat(result, f"{name}.", {}))


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_bytes(path, MAX_BYTES) as stream, as_text(path, stream) as text:
        if not re.match(r"\s*\{.*\}[ \t]*[\r\n]\s*\{", beginning(path)):
            yield from ((line, record) for line, _, record in json_records(path, text.read()))
            return
        for line, written in enumerate(text, 1):
            if written := written.strip("\ufeff\x1a \t\n"):
                try:
                    record = json.loads(written, strict=False)
                except (ValueError, RecursionError) as error:
                    raise UnreadableFile(path, "the JSON is damaged or cut short", line) from error
                if not isinstance(record, dict):
                    raise UnreadableFile(path, "it is not a JSON object, as the other lines are", line)
                yield line, record


def _flat(record: dict[str, Any], prefix: str, lists: dict[str, list[Any]]) -> dict[str, str]:
    cells: dict[str, str] = {}
    for name, value in record.items():
        header = prefix + cell_text(name)
        if isinstance(value, dict) and prefix.count(".") < _MAX_DEPTH:
            cells |= _flat(value, f"{header}.", lists)
        elif isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            lists[header] = value
        else:
            cells[header] = "" if value is None else cell_text(value)
    return cells
