"""The times in a click log: ISO 8601, Unix seconds or milliseconds, or a spreadsheet's dates."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property

from howhard.files.tables import MISSING, Row

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)/(\d\d?)/\d\d")
_UNIX = re.compile(r"\d{9,13}([.,]\d*)?")


class Times:
    def __init__(self, rows: Callable[[], Iterable[Row]]) -> None:
        """`rows` reads the log again, which only dates such as 01/02/2026 need."""
        self.rows, self.last_form = rows, ""

    def of(self, row: Row) -> datetime | None:
        """A time is in UTC unless it names a zone."""
        if (text := row.cells.get("time", "")).lower() in MISSING:
            return None
        if _UNIX.fullmatch(text):
            number = float(text.replace(",", "."))
            return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)
        if time := _parsed(text, self.last_form):  # trying every form takes a hundred times as long
            return time
        slashed = [f"{self.slashes}%Y", f"{self.slashes}%y"] if _DAY_OR_MONTH_FIRST.match(text) else []
        for form in ("", *(date + clock for date in (*slashed, "%d.%m.%Y", "%Y/%m/%d") for clock in _CLOCKS)):
            if time := _parsed(text, form):
                self.last_form = form
                return time
        raise row.error(f"the time {text!r} is not a date such as 2026-01-31T14:05:00Z, nor Unix time")

    @cached_property
    def slashes(self) -> str:
        has_month_first, unclear = False, None
        for row in self.rows():
            if match := _DAY_OR_MONTH_FIRST.match(row.cells["time"]):
                if int(match[1]) > 12:
                    return "%d/%m/"
                has_month_first |= int(match[2]) > 12
                unclear = unclear or (row if int(match[1]) != int(match[2]) else None)
        if unclear and not has_month_first:
            raise unclear.error(
                f"{unclear.cells['time']!r} may begin with the day or the month; write it as 2026-01-31"
            )
        return "%m/%d/" if has_month_first else "%d/%m/"


def _parsed(text: str, form: str) -> datetime | None:
    try:
        time = datetime.strptime(text, form) if form else datetime.fromisoformat(text.removesuffix(" UTC"))
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
