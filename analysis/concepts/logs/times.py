"""The times in a click log: ISO 8601, Unix time, a web server's or a spreadsheet's dates."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property

from howhard.files.tables import MISSING, Row

_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %I:%M:%S %p", ", %H:%M:%S")
_DATES = ("%d.%m.%Y", "%Y/%m/%d", "%Y-%m-%d", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_WHOLE = ("", "%d/%b/%Y:%H:%M:%S %z", "%a, %d %b %Y %H:%M:%S %Z", "%a, %d %b %Y %H:%M:%S %z", "%a %b %d %H:%M:%S %Y")
_DAY_OR_MONTH_FIRST = re.compile(r"(\d\d?)/(\d\d?)/\d\d")
_UNIX = re.compile(r"(\d{9,13}|\d{16}|\d{19})([.,]\d*)?")
_SERIAL = re.compile(r"[3-5]\d{4}([.,]\d+)?")
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)  # of a spreadsheet
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?")


class Times:
    def __init__(self, rows: Iterable[Row], text_of: Callable[[Row], str]) -> None:
        """The `rows` are read again only for dates such as 01/02/2026."""
        self.rows, self.text_of, self.last_form = rows, text_of, ""

    def of(self, row: Row) -> datetime | None:
        """A time is in UTC unless it names a zone."""
        if (text := self.text_of(row)).lower() in MISSING:
            return None
        if _UNIX.fullmatch(text):
            return datetime.fromtimestamp(_seconds(text), UTC)
        if _SERIAL.fullmatch(text):
            return _DAY_ZERO + timedelta(milliseconds=round(float(text.replace(",", ".")) * 86_400_000))
        if time := _parsed(text, self.last_form):  # trying every form takes a hundred times as long
            return time
        for form in _forms([self.slashes] if _DAY_OR_MONTH_FIRST.match(text) else []):
            if time := _parsed(text, form):
                self.last_form = form
                return time
        raise row.error(
            f"the time {text!r} is not a date such as 2026-01-31T14:05:00Z, nor Unix time; "
            "--time-column names another column, or none"
        )

    @cached_property
    def slashes(self) -> str:
        has_month_first, unclear = False, None
        for row in self.rows:
            if match := _DAY_OR_MONTH_FIRST.match(self.text_of(row)):
                if int(match[1]) > 12:
                    return "%d/%m/"
                has_month_first |= int(match[2]) > 12
                unclear = unclear or (row if int(match[1]) != int(match[2]) else None)
        if unclear and not has_month_first:
            raise unclear.error(
                f"{self.text_of(unclear)!r} may begin with the day or the month; write it as 2026-01-31"
            )
        return "%m/%d/" if has_month_first else "%d/%m/"


def is_date(cell: str) -> bool:
    """Digits alone may be an id."""
    may_be = len(cell) >= 6 and re.search(r"\d\d", cell) and re.search(r"[-/.:]", cell)
    return bool(may_be) and any(_parsed(cell, form) for form in _forms(["%d/%m/", "%m/%d/"]))


def is_numeric_time(cell: str) -> bool:
    return bool(_SERIAL.fullmatch(cell) or (_UNIX.fullmatch(cell) and 1e9 < _seconds(cell) < 3e9))


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell))


def _seconds(text: str) -> float:
    """From seconds, milliseconds, microseconds or nanoseconds."""
    number = float(text.replace(",", "."))
    return number / next(unit for unit in (1, 1e3, 1e6, 1e9) if number / unit <= 1e11)


def _forms(slashes: list[str]) -> list[str]:
    dates = [*(each + year for each in slashes for year in ("%Y", "%y")), *_DATES]
    return [*_WHOLE, *(date + clock for date in dates for clock in _CLOCKS)]


def _parsed(text: str, form: str) -> datetime | None:
    text = text.strip("[]").removesuffix(" UTC")
    try:
        time = datetime.strptime(text, form) if form else datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
