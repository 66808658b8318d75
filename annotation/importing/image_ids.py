"""Finding the image that a row of a table means."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from annotation.datasets.layout import as_id, endings
from annotation.datasets.records import MAX_ID_LENGTH
from annotation.models import Image, Study
from howhard.files.cells import Row


class ImageMatcher:
    """Tables often give a file's name or path where the study has its id, so the extension and folders may differ."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.known = set(study.images.values_list("name", flat=True))
        self.takes_new_ids = not study.images.exclude(labels_hash="").exists()
        self.new: dict[str, None] = {}

    def match(self, row: Row) -> str | None:
        """The image's name in the study, or None where the study has labelled images and this is not one of them."""
        given = row.cells["image"]
        if given in self.known:
            return given
        if (name := _as_name(given)) not in self.known:
            name = name.replace("\N{NO-BREAK SPACE}", " ")
        if not name or len(given) > MAX_ID_LENGTH:
            raise row.error(f"the image's id is empty or longer than {MAX_ID_LENGTH} characters")
        if self.takes_new_ids:
            if name not in self.known:
                self.new[name] = None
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

    def create_new_images(self) -> None:
        Image.objects.bulk_create((Image(study=self.study, name=name) for name in self.new), batch_size=2000)

    def no_match_message(self, given: str) -> str:
        return (
            f"no image of the file is in the study: it has ids such as {min(self.known)!r}, and this row has {given!r}"
        )


def forget_unused(study: Study, images: Iterable[int]) -> None:
    """Deletes those that were only ids in a table, and that nothing refers to any more."""
    bare = study.images.filter(content_hash="", labels_hash="")
    for relation in Image._meta.related_objects:
        bare = bare.filter(**{f"{relation.name}__isnull": True})
    unused = iter(set(bare.values_list("pk", flat=True)).intersection(images))
    while batch := list(islice(unused, 2000)):
        Image.objects.filter(pk__in=batch).delete()


def _as_name(path: str) -> str:
    return as_id("/".join(part for part in path.replace("\\", "/").split("/") if part != ".")).rstrip("/")
