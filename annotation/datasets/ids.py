"""Finding the image that a row of a table means."""

from collections import defaultdict
from functools import cached_property
from typing import Generic, TypeVar

from annotation.datasets.layout import as_id, endings
from annotation.datasets.records import MAX_ID_LENGTH
from howhard.files.cells import Row

Value = TypeVar("Value")


class IdMatcher(Generic[Value]):
    """Tables often give a file's name or path in place of its id, so the extension and folders may differ."""

    def __init__(self, known: dict[str, Value], takes_new_ids: bool = False) -> None:
        self.known, self.takes_new_ids = known, takes_new_ids
        self.new: dict[str, int] = {}
        """Numbered from 1."""

    def match(self, row: Row) -> str | None:
        """The image's id, or None where it is not known and no new ones are taken."""
        given = row.cells["image"]
        if given in self.known:
            return given
        if (name := _as_name(given)) not in self.known:
            name = name.replace("\N{NO-BREAK SPACE}", " ")
        if not name or len(given) > MAX_ID_LENGTH:
            raise row.error(f"the image's id is empty or longer than {MAX_ID_LENGTH} characters")
        if self.takes_new_ids:
            if name not in self.known:
                self.new.setdefault(name, len(self.new) + 1)
            return name
        if len(found := self._candidates(name)) > 1:
            raise row.error(f"the image {given} could be {found[0]} or {found[1]}; give its folder too")
        return found[0] if found else None

    def _candidates(self, name: str) -> list[str]:
        """The id with which the name ends, or else the ids that end with it."""
        known = next((ending for ending in endings(name) if ending in self.known), None)
        return [known] if known else self._ending_with.get(name, [])

    @cached_property
    def _ending_with(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in sorted(self.known):
            for ending in endings(name)[1:]:
                found[ending].append(name)
        return found


def _as_name(path: str) -> str:
    return as_id("/".join(part for part in path.replace("\\", "/").split("/") if part != ".")).rstrip("/")
