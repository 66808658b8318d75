"""Finding the image that a row of a table means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from annotation.datasets.layout import as_id, endings
from annotation.datasets.records import MAX_ID_LENGTH
from annotation.models import Image, Study
from howhard.bulk import batches, insert_rows
from howhard.files.cells import Row


class ImageMatcher:
    """Tables often give a file's name or path where the study has its id, so the extension and folders may differ."""

    def __init__(self, study: Study) -> None:
        self.known = dict(study.images.values_list("name", "pk"))
        self.takes_new_ids = not study.images.exclude(labels_hash="", content_hash="").exists()
        self.new: dict[str, int] = {}
        """Numbered from 1."""

    def match(self, row: Row) -> str | None:
        """The image's name in the study, or None where the study has photos or labels and this is not one of them."""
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

    def no_match_message(self, given: str) -> str:
        return (
            f"no image of the file is in the study: it has ids such as {min(self.known)!r}, and this row has {given!r}"
        )


def add_images(study: Study, names: Iterable[str], ids: dict[str, int]) -> Iterator[None]:
    """For `write_in_turns`. They have no file and no labels; `ids` receives their keys."""
    for batch in batches(names):
        insert_rows(Image, ("study", "name"), [(study.pk, name) for name in batch])
        ids.update(study.images.filter(name__in=batch).values_list("name", "pk"))
        yield


def forget_unused(study: Study, names: Iterable[str]) -> Iterator[None]:
    """For `write_in_turns`. Deletes those that were only ids in a table, and that nothing refers to any more."""
    unused = Image.objects.filter(content_hash="", labels_hash="")
    for relation in Image._meta.related_objects:
        unused = unused.filter(**{f"{relation.name}__isnull": True})
    for batch in batches(names):
        unused.filter(pk__in=list(study.images.filter(name__in=batch).values_list("pk", flat=True))).only("pk").delete()
        yield


def _as_name(path: str) -> str:
    return as_id("/".join(part for part in path.replace("\\", "/").split("/") if part != ".")).rstrip("/")
