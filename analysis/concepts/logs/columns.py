"""Which column of a log is which, by its header and by what it holds."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from analysis.concepts.logs.options import NO_COLUMN
from analysis.concepts.logs.table import LogTable, read_log_table
from analysis.concepts.logs.times import is_clock, is_date, is_numeric_time
from analysis.concepts.logs.words import MAY_SAY_CLICKED, is_flag, is_known_event, listed_in
from annotation.importing.accounting import listed
from howhard.files.cells import is_number
from howhard.files.tables import IMAGE_HEADERS, NoSuchColumns, plain_header
from howhard.files.text import UnreadableFile

_THINGS = (
    "image",
    "photo",
    "picture",
    "img",
    "item",
    "doc",
    "document",
    "object",
    "asset",
    "media",
    "product",
    "result",
)
_FORMS = ("", " id", " url", " uri", " key", " name", " path", " file")
_HEADERS = {
    "image": (
        *(name for name in IMAGE_HEADERS if name not in ("id", "name")),
        *("image key", "key", "photo"),
        *(f"{lead}{thing}{form}" for lead in ("clicked ", "") for thing in _THINGS for form in _FORMS),
        *("click url", "clicked url", "clicked id", "clicked ids", "object ids", "url", "src", "sku"),
    ),
    "query": (
        *("query", "query text", "search", "search query", "search term", "keyword", "q", "user query", "keywords"),
        *("search terms", "search keyword", "search text", "search phrase", "search string", "query term", "term"),
        *("query string", "raw query", "searched for", "phrase"),
    ),
    "count": (
        *("count", "clicks", "click count", "click", "num clicks", "n clicks", "total clicks", "frequency", "n"),
        *("number of clicks", "clicks count", "event count", "url clicks"),
    ),
    "time": (
        *("timestamp", "datetime", "click time", "event time", "clicked at", "created at", "time", "ts", "date"),
        *("query time", "event timestamp", "search time", "day"),
    ),
    "id": ("click id", "event id", "id"),
    "clicked": ("clicked", "is clicked", "was clicked", "is click", "has click", "did click", "click flag"),
    "event": ("action name", "action", "event", "event type", "event name", "action type", "interaction type"),
    "shown": (
        *("impressions", "impression count", "num impressions", "n impressions", "total impressions", "times shown"),
        *("shown", "results", "result ids", "shown ids", "shown images", "candidates", "displayed"),
    ),
    "emulated": ("emulated",),
    "key": ("stream key",),
}
_PLAIN = {column: list(dict.fromkeys(map(plain_header, names))) for column, names in _HEADERS.items()}
_MAY_BE_A_TIME = re.compile(r"time|date|stamp|epoch|unix|when|(ed|ts)(at|on)?(ms|s)?$|^t$")
_OTHER_TIME = re.compile(
    "(?!.*(click|download)).*(load|publish|birth|signup|regist|export|updat|modif|taken|expir|photo|image|user)"
)


def open_log(path: Path, named: Mapping[str, str], is_photo: Callable[[str], bool]) -> LogTable:
    """With no header, three columns are Clickture's, and two are an image and a query."""
    names = {column: [plain_header(named[column])] if column in named else _PLAIN[column] for column in _PLAIN}

    def is_header(cells: list[str]) -> bool:
        """In a log with no header, someone may have searched for "keyword"."""
        plain = {plain_header(each) for cell in cells for each in (cell, cell.rpartition(".")[2])}
        has_query, has_image = (not plain.isdisjoint(names[column]) for column in ("query", "image"))
        is_words = len(cells) > 1 and not any(is_number(cell) or is_photo(cell) for cell in cells)
        is_wide = sum(map(bool, cells)) > (2 if named else 3)
        return (has_query and has_image) or (is_words and (has_query or (has_image and is_wide)))

    in_order = {column: _HEADERS[column] for column in ("image", "query", "count")}
    try:
        return read_log_table(path, is_header, {name for each in names.values() for name in each}, in_order)
    except NoSuchColumns as error:
        if "no header" not in str(error):
            raise
        raise NoSuchColumns(path, f"{str(error).partition(': ')[2]}; give --image-column and --query-column") from error


class ColumnChoice:
    def __init__(self, table: LogTable, named: Mapping[str, str], is_photo: Callable[[str], bool]) -> None:
        self.table, self.is_photo = table, is_photo
        self.headers: dict[str, str] = {}
        """By column. `date` is there where `time` has only the time of day."""
        for column, header in named.items():
            if found := self._called([plain_header(header)]):
                self.headers[column] = found[0]
            elif header.lower() != NO_COLUMN or column in ("image", "query"):
                raise self._lacking(f"no column is named {header!r}")
        for column, choose in (
            ("query", self._query),
            ("image", self._image),
            ("clicked", self._clicked),
            ("count", lambda: self._called(_PLAIN["count"])),
            ("shown", self._shown),
            ("event", self._event),
            ("time", self._time),
            ("id", lambda: [header for header in self._called(_PLAIN["id"]) if "." not in header]),
            ("emulated", lambda: self._called(_PLAIN["emulated"])),
            ("key", lambda: self._called(_PLAIN["key"])),
        ):
            if column not in named and (found := choose()):
                self.headers[column] = found[0]
        if self._holds(self.headers.get("time", ""), is_clock) and (dates := self._all(is_date)):
            self.headers["date"] = dates[0]

    @property
    def unread(self) -> list[str]:
        return [header for header in self.table.values if header not in self.headers.values()]

    def doubtful(self) -> list[str]:
        """Unread columns that may tell clicks from impressions, where no other does."""
        if not self.headers.keys().isdisjoint(("clicked", "event", "count")):
            return []
        return [header for header in self._all(is_flag) if len(self.table.values[header]) > 1]

    def _query(self) -> list[str]:
        if found := self._called(_PLAIN["query"]):
            return found
        raise self._lacking("no header says which column has the query; name it with --query-column")

    def _image(self) -> list[str]:
        """A log may have a page's path, a photo's id and its URL, so the study's own ids decide."""
        known = self._called([*_PLAIN["image"], "clicked"])
        known = [each for each in known if _last_part(each) != "clicked" or not self._holds(each, is_flag)]
        if fitting := [header for header in known if self._share_of_photos(header) > 0]:
            return sorted(fitting, key=lambda header: self._share_of_photos(header) < 0.5)
        shown = self._shown()
        others = [header for header in self.unread if header not in shown and self._share_of_photos(header) >= 0.5]
        if known and all(self._holds(header, is_number) for header in others):  # ranks look like ids too
            return known
        if len(others) == 1:
            return others
        raise self._lacking("it is not clear which column has the photo; name it with --image-column")

    def _clicked(self) -> list[str]:
        by_name = self._called(_PLAIN["clicked"])
        flags = [header for header in self._all(is_flag) if MAY_SAY_CLICKED.fullmatch(_last_part(header))]
        counts = self._called([name for name in _PLAIN["count"] if name != "click"])
        # Beside the time of the search, that of the click is empty where there was none.
        times = self._all(is_date)
        sparse = [each for each in times if "click" in each.lower() and self.table.filled[each] < len(self.table)]
        return by_name or [header for header in flags if header not in counts] or sparse * (len(times) > 1)

    def _shown(self) -> list[str]:
        known = self._called(_PLAIN["shown"])
        return [each for each in known if self._holds(each, lambda cell: is_number(cell) or cell.startswith("["))]

    def _event(self) -> list[str]:
        """`type` may be the photo's, so a column with another name must hold both clicks and something else."""
        values = self.table.values
        known = [header for header in self._called(_PLAIN["event"]) if values[header]]
        telling = [each for each in self.unread if len(values[each]) < 30 and is_known_event(values[each])]
        return [each for each in known if each in telling] or telling or known * ("clicked" not in self.headers)

    def _time(self) -> list[str]:
        known = self._called(_PLAIN["time"])
        numbers = [each for each in self._all(is_numeric_time) if _MAY_BE_A_TIME.search(plain_header(each))]
        # One bad cell must stop the import: read with no times, a grown log would be stored again.
        dates = [each for each in self.unread if _are_mostly_dates(list(self.table.values[each])[:20])]
        others = [each for each in (*dates, *numbers) if not _OTHER_TIME.match(each.lower())]
        # `query_time` may be how long the search took.
        return [each for each in known if not self._holds(each, _is_duration) and self.table.values[each]] or others

    def _called(self, names: list[str]) -> list[str]:
        """The unread headers with one of these names, in the names' order. Nested ones also go by their last part."""
        whole, last = ({plain(each): each for each in reversed(self.unread)} for plain in (plain_header, _last_part))
        return list(dict.fromkeys(headers[name] for headers in (whole, last) for name in names if name in headers))

    def _all(self, test: Callable[[str], bool]) -> list[str]:
        return [header for header in self.unread if self._holds(header, test)]

    def _holds(self, header: str, test: Callable[[str], bool]) -> bool:
        return bool(values := self.table.values.get(header)) and all(map(test, values or ()))

    def _share_of_photos(self, header: str) -> float:
        names = [name for cell in self.table.values[header] for name in listed_in(cell)]
        return sum(map(self.is_photo, names)) / max(len(names), 1)

    def _lacking(self, cause: str) -> UnreadableFile:
        return UnreadableFile(self.table.path, f"{cause}. Its columns are {listed(list(self.table.values))}")


def _last_part(header: str) -> str:
    return plain_header(header.rpartition(".")[2])


def _are_mostly_dates(cells: list[str]) -> bool:
    return sum(map(is_date, cells)) > len(cells) / 2


def _is_duration(cell: str) -> bool:
    return is_number(cell) and len(cell.partition(".")[0]) < 5
