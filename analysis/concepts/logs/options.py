"""What the user can say about a log. The command's flags and the page's form are made from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

NAMEABLE = {
    "image": "the photo's id, file name or URL",
    "query": "the query",
    "time": "the time",
    "id": "the click's own id",
    "count": "the number of clicks, in a log of totals",
    "clicked": "whether the photo was clicked: 1 or 0",
    "event": "the kind of event, such as click or impression",
    "shown": "how often the photo was shown, or the list of those that were",
}
NO_COLUMN = "none"


@dataclass(frozen=True)
class LogOptions:
    named: Mapping[str, str] = field(default_factory=dict)
    """Headers, by the columns of `NAMEABLE`."""
    click_events: Sequence[str] = ()
    emulated: bool = False
    separate: bool = False
    encoding: str = ""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """From those of `howhard import_clicks`, by their names."""
        named = {column: header for column in NAMEABLE if (header := options.get(f"{column}_column"))}
        events = [event for event in options["click_events"].split(",") if event.strip()]
        return cls(named, events, options["emulated"], options["separate"], options["encoding"])
