"""Reading a click log: raw, with a row a click, or aggregated, with a count as in Clickture."""

import hashlib
import random
import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from analysis.concepts.models import MAX_COUNT, MAX_QUERY_LENGTH
from howhard.errors import HowhardError
from howhard.files.tables import IMAGE_HEADERS, MISSING, NoSuchColumns, Row, plain_header, read_header, read_table

_COLUMNS = {
    "image": (*(name for name in IMAGE_HEADERS if name not in ("id", "name")), "image key", "key", "photo"),
    "query": ("query", "query text", "search", "search query", "search term", "keyword", "q"),
    "count": ("count", "clicks", "click count", "click", "num clicks", "n clicks", "total clicks", "frequency", "n"),
    "time": ("timestamp", "datetime", "click time", "event time", "clicked at", "created at", "time", "ts", "date"),
    "id": ("click id", "event id", "id"),
}
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)/(\d\d?)/\d\d")


class LogRow(NamedTuple):
    row: Row
    id: str
    query: str
    clicks: int
    time: datetime | None


def read_log(path: Path) -> list[LogRow]:
    """A log's clicks in learning order: by time, and otherwise as written if raw and shuffled if aggregated."""
    # With no header, three columns are Clickture's, and two are an image and a query.
    rows = read_table(path, _COLUMNS, optional=("count", "time", "id"), numeric=["count"], trailing=["count"])
    if not rows:
        raise HowhardError(f"{path}: the file holds no clicks")
    with path.open("rb") as stream:
        file_hash = hashlib.file_digest(stream, "sha256").hexdigest()
    log, repeats, slashes = [], Counter[tuple](), _order_of_slashed_dates(rows)
    for row in rows:
        query, time = " ".join(row.cells["query"].split()), _time(row, slashes)
        if len(query) > MAX_QUERY_LENGTH:
            raise row.error(f"the query is longer than {MAX_QUERY_LENGTH} characters")
        if (name := row.cells.get("id", "")).lower() in MISSING:
            # A time names a click in any file. Without one, equal rows of two files are different clicks.
            name = time.astimezone(UTC).isoformat() if time else file_hash
            repeats[same := (name, row.cells["image"], query)] += 1
            name = f"{name} {row.cells['image']} {repeats[same]}"
        log.append(LogRow(row, name, query, _count(row), time))
    if "count" in rows[0].cells:
        random.Random(0).shuffle(log)  # such files are sorted, and a query's negatives would all be one other query's
    if all(each.time for each in log):
        log.sort(key=lambda each: each.time or datetime.min)
    return log


def unread_columns(path: Path) -> list[str]:
    """The columns that the import ignores. One may be a count or a time, under a name that we do not know."""
    try:
        headers = {plain_header(cell): cell for cell in read_header(path, _COLUMNS["query"]) if cell}
    except NoSuchColumns:
        return []
    read = [next((name for name in map(plain_header, names) if name in headers), "") for names in _COLUMNS.values()]
    return [cell for name, cell in headers.items() if name not in read] if all(read[:2]) else []


def _count(row: Row) -> int:
    if "count" not in row.cells:
        return 1
    count = row.number("count")
    if count is None or not 0 <= count <= MAX_COUNT or count % 1 or re.search(r"[.,]\d{3}$", row.cells["count"]):
        raise row.error(f"the count {row.cells['count']!r} is not a plain whole number from 0 to {MAX_COUNT}")
    return int(count)


def _order_of_slashed_dates(rows: list[Row]) -> str:
    found = [(row, match) for row in rows if (match := _DAY_OR_MONTH_FIRST.match(row.cells.get("time", "")))]
    for part, order in ((1, "%d/%m/"), (2, "%m/%d/")):
        if any(int(match[part]) > 12 for _, match in found):
            return order
    if unclear := next((row for row, match in found if int(match[1]) != int(match[2])), None):
        raise unclear.error(f"{unclear.cells['time']!r} may begin with the day or the month; write it as 2026-01-31")
    return "%d/%m/"


def _time(row: Row, slashes: str) -> datetime | None:
    """ISO 8601, Unix seconds or milliseconds, or a spreadsheet's date. UTC unless it names a zone."""
    if (text := row.cells.get("time", "")).lower() in MISSING:
        return None
    if re.fullmatch(r"\d{9,13}([.,]\d*)?", text):
        number = float(text.replace(",", "."))
        return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
    dates = (f"{slashes}%Y", f"{slashes}%y", "%d.%m.%Y", "%Y/%m/%d")
    for form in (None, *(date + clock for date in dates for clock in _CLOCKS)):
        try:
            time = datetime.strptime(text, form) if form else datetime.fromisoformat(text.removesuffix(" UTC"))
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
        except (ValueError, OverflowError):
            continue
    raise row.error(f"the time {text!r} is not a date such as 2026-01-31T14:05:00Z, nor Unix time")
