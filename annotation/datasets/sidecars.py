"""Labels in a file for each photo, as VOC and YOLO have them: next to it, or in a folder that mirrors the photos'."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache

from annotation.datasets.layout import (
    LABEL_FOLDERS,
    PHOTO_FOLDERS,
    folder_of,
    image_set_of,
    joined,
    name_of,
    split_at,
    without_suffix,
)
from annotation.datasets.naming import Namer, base_of, usual
from annotation.datasets.records import Dataset, ObjectRecord
from annotation.datasets.tree import Found, Tree
from howhard.progress import Progress


class Sidecars:
    def __init__(self, dataset: Dataset, tree: Tree, files: list[str]) -> None:
        self.tree, self.files = tree, files
        stems = [file.rpartition(".")[0] for file in files]
        self.found = tree.pair(stems, lambda at: _guesses(stems[at]), lambda at: image_set_of(stems[at]))
        bases: dict[str, list[str]] = defaultdict(list)
        for stem, found in zip(stems, self.found, strict=True):
            top, rest = _split(stem)
            bases[top] += [_base(photo, rest) for photo in found[:1]]
        self.base_for = {top: usual(found, _mirror_of(top)) for top, found in bases.items()}
        self.namer = Namer(
            dataset, tree, {base for found in bases.values() for base in found} | {*self.base_for.values()}
        )
        self.namer.labelled.update(photo for found in self.found for photo in found)

    def each(self, progress: Progress) -> Iterator[tuple[str, Found, str]]:
        """Each label file, the photo of its own name, and where that would be."""
        for done, (file, found) in enumerate(zip(self.files, self.found, strict=True)):
            progress("Reading labels", done, len(self.files))
            top, rest = _split(file.rpartition(".")[0])
            yield file, found, joined(self.base_for[top], rest)

    def add(
        self,
        file: str,
        found: Found,
        expected_at: str,
        stated: str,
        objects: list[ObjectRecord],
        size: tuple[int, int] | None,
        image_set: Callable[[str], str] = image_set_of,
    ) -> None:
        """The photo's name inside a file, `stated`, is often stale, so it counts only where the file's own does not."""
        if len(found) > 1:
            found = tuple(photo for photo in found if name_of(photo) == stated) or found
        elif not found and stated:
            found = self._unlabelled_photo(file, stated)
        if without_suffix(stated) == name_of(expected_at):
            expected_at += stated.removeprefix(name_of(expected_at))
        photo = self.namer.only(found)
        corners = [value for item in objects for value in item.box or ()]
        are_shares = max(corners, default=0) <= 1 and any(value % 1 for value in corners)
        self.namer.add(photo, expected_at, objects, size, image_set(photo or expected_at), are_shares)

    def _unlabelled_photo(self, file: str, name: str) -> Found:
        """The photo that a label file calls `name`, unless another label file has it."""
        found = next(filter(None, map(self.tree.photos_named, _guesses(joined(folder_of(file), name)))), ())
        return tuple(photo for photo in found if photo not in self.namer.labelled)


def _split(stem: str) -> tuple[str, str]:
    """The folder of labels, and the path below it."""
    return split_at(stem, LABEL_FOLDERS) or (folder_of(stem), name_of(stem))


def _base(photo: str, rest: str) -> str:
    base = base_of(photo, rest)
    return (split_at(f"{base}/", PHOTO_FOLDERS) or (base,))[0]


def _mirror_of(top: str) -> str:
    return joined(folder_of(top), "images") if name_of(top).lower() in LABEL_FOLDERS else top


def _guesses(stem: str) -> Iterator[str]:
    return (joined(folder, name_of(stem)) for folder in _photo_folders(folder_of(stem)))


@lru_cache(maxsize=256)
def _photo_folders(folder: str) -> list[str]:
    if (inside := split_at(f"{folder}/", LABEL_FOLDERS)) is None:
        return [folder]
    above, rest = folder_of(inside[0]), inside[1].rstrip("/")
    return [*(joined(above, name, rest) for name in PHOTO_FOLDERS), joined(above, rest), folder]
