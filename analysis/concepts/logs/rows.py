"""What each row of a log says: which photos were clicked or shown for which query, how often and when."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import parse_qsl

from analysis.concepts.logs.events import ClickedFlags, kinds_of_events
from analysis.concepts.logs.table import LogTable
from analysis.concepts.logs.times import Times
from analysis.concepts.logs.words import listed_in
from analysis.concepts.models import MAX_COUNT, MAX_QUERY_LENGTH, Kind
from howhard.files.tables import MISSING, Row
from predictor.concepts.relevance import words_of

_SEARCH_URL = re.compile(r"(https?:/)?/\S*\?(\S*)")
_SEARCH_PARAMETERS = ("q", "query", "search", "s", "k", "keyword", "keywords", "term", "text")


class Event(NamedTuple):
    image: str
    """As the log names it."""
    query: str
    kind: Kind
    number: int
    time: datetime | None


class PassedOver:
    """Rows by the reason, which reads on from "3 rows"."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, int] = {}

    def add(self, row: Row, reason: str) -> None:
        self.counts[reason] += 1
        self.first_lines.setdefault(reason, row.line)


class RowReader:
    def __init__(self, table: LogTable, headers: Mapping[str, str], click_events: Sequence[str]) -> None:
        self.headers, self.passed_over = headers, PassedOver()
        self.times = Times(table, lambda row: f"{self.cell(row, 'date')} {self.cell(row, 'time')}".strip())
        self.kinds = kinds_of_events(table, headers["event"], click_events) if "event" in headers else None
        self.flags = ClickedFlags(name, table.values[name]) if (name := headers.get("clicked")) else None

    def cell(self, row: Row, column: str) -> str:
        return row.cells.get(self.headers.get(column, ""), "")

    def events(self, row: Row) -> list[Event]:
        """None for a row that is passed over."""
        kind = Kind.CLICK
        if self.kinds is not None:
            if (event := self.cell(row, "event")) not in self.kinds:
                return self._pass_over(row, f"of the event {event[:40]!r}" if event else "with no event")
            kind = self.kinds[event]
        if self.flags:
            if (is_clicked := self.flags.of(row)) is None:
                return self._pass_over(row, f"with nothing under {self.flags.header!r}")
            kind = Kind.CLICK if is_clicked else Kind.IMPRESSION
        images, time, query = listed_in(self.cell(row, "image")), self.times.of(row), _query(self.cell(row, "query"))
        counted = list(self._counted(row, images, kind))
        if not words_of(query):
            return self._pass_over(row, "with no query")
        if len(query) > MAX_QUERY_LENGTH:
            return self._pass_over(row, f"with a query of over {MAX_QUERY_LENGTH} characters")
        events = [Event(image, query, kind, number, time) for image, kind, number in counted if number]
        return events or self._pass_over(row, "with a count of 0" if counted else "with no photo")

    def _counted(self, row: Row, images: list[str], kind: Kind) -> Iterator[tuple[str, Kind, int]]:
        shown = self.cell(row, "shown")
        if shown.startswith("["):
            yield from ((image, Kind.IMPRESSION, 1) for image in listed_in(shown) if image not in images)
        for image in images:
            if "count" not in self.headers:
                yield image, kind, 1
                continue
            yield image, kind, self._count(row, "count")
            if kind == Kind.CLICK and not shown.startswith("[") and shown.lower() not in MISSING:
                yield image, Kind.IMPRESSION, self._count(row, "shown")

    def _count(self, row: Row, column: str) -> int:
        if not (text := self.cell(row, column)) and column == "count" and self.cell(row, "shown"):
            return 0
        count = Row(row.path, row.line, {"count": text}).number("count")
        most = MAX_COUNT if column == "count" else float("inf")
        if count is None or not 0 <= count <= most or count % 1 or re.fullmatch(r"\d+[.,]\d{3}", text):
            raise row.error(f"the count {text!r} is not a plain whole number from 0 to {MAX_COUNT}")
        return min(int(count), MAX_COUNT)

    def _pass_over(self, row: Row, reason: str) -> list[Event]:
        self.passed_over.add(row, reason)
        return []


def _query(cell: str) -> str:
    if url := _SEARCH_URL.fullmatch(cell):
        parameters = dict(parse_qsl(url[2].partition("#")[0]))
        cell = next((parameters[name] for name in _SEARCH_PARAMETERS if name in parameters), "")
    return " ".join(cell.replace("\0", "").split())
