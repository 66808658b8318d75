"""Telling a log's clicks from its impressions, and from its other events."""

import re
from collections.abc import Collection, Sequence

from analysis.concepts.logs.table import LogTable
from analysis.concepts.logs.words import CLICK, CONVERSION, IMPRESSION, VIEW, flag_of
from analysis.concepts.models import Kind
from annotation.importing.accounting import listed
from howhard.files.tables import MISSING, Row, plain_header
from howhard.files.text import UnreadableFile


def kinds_of_events(table: LogTable, header: str, click_events: Sequence[str]) -> dict[str, Kind]:
    """By each value of the column. A download follows a click, so it counts only in a log that has no clicks."""
    plain = {value: plain_header(value) for value in table.values[header]}

    def matching(pattern: re.Pattern[str]) -> list[str]:
        return [value for value, name in plain.items() if pattern.fullmatch(name)]

    clicks, shown, views = matching(CLICK), matching(IMPRESSION), matching(VIEW)
    if click_events:
        clicks = [value for value, name in plain.items() if name in map(plain_header, click_events)]
    elif not clicks:  # a view is a photo that was opened where there are impressions, and may be either elsewhere
        clicks = (views if shown else []) or ([] if views else matching(CONVERSION))
    misfits = [value for value, name in plain.items() if name == Kind.MISFIT]
    if not clicks and (click_events or len(shown) + len(misfits) < len(plain)):
        advice = "say which are clicks with --click-events, or give --event-column none if every row is one"
        raise UnreadableFile(table.path, f"the column {header!r} has the events {listed(list(plain))}; {advice}")
    kinds = dict.fromkeys(shown or views, Kind.IMPRESSION) | dict.fromkeys(misfits, Kind.MISFIT)
    return kinds | dict.fromkeys(clicks, Kind.CLICK)


class ClickedFlags:
    def __init__(self, header: str, values: Collection[str]) -> None:
        self.header = header
        said = {flag_of(value) for value in values}
        self.if_empty = False if False not in said else True if True not in said else None
        """Some logs mark only the clicks, and some only the rest."""

    def of(self, row: Row) -> bool | None:
        if (cell := row.cells.get(self.header, "")).lower() in MISSING:
            return self.if_empty
        if (flag := flag_of(cell)) is None:
            raise row.error(f"{self.header} is {cell!r}, not 1 or 0")
        return flag
