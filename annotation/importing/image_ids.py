"""Finding the image of a study that a row of a table means."""

from collections.abc import Iterable, Iterator

from annotation.datasets.ids import IdMatcher
from annotation.models import Image, Study
from howhard.bulk import batches, insert_rows


class ImageMatcher(IdMatcher[int]):
    def __init__(self, study: Study) -> None:
        takes_new_ids = not study.images.exclude(labels_hash="", content_hash="").exists()
        super().__init__(dict(study.images.values_list("name", "pk")), takes_new_ids)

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
