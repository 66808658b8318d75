"""Labels in a file that lists many images, as COCO and tables have them. A data set may have one for each split."""

import math
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from annotation.datasets.layout import (
    LABEL_FOLDERS,
    PHOTO_FOLDERS,
    as_id,
    folder_of,
    image_set_of_list,
    joined,
    name_of,
    split_at,
    without_suffix,
)
from annotation.datasets.naming import Namer, base_of, usual
from annotation.datasets.records import Box, Dataset, Loss, ObjectRecord
from annotation.datasets.tree import Found, Tree
from howhard.errors import HowhardError

_OBJECT = struct.Struct("<I4d3b?")
_FLAGS = (False, True, None)
_ELSEWHERE = re.compile(r"/|\w+:|~/|(.*/)?\.\./")


@dataclass(slots=True)
class Entry:
    """An image of a listing. Its objects are packed, since a file may have a million, in any order."""

    stated: str = ""
    size: tuple[int, int] | None = None
    image_set: str = ""
    problem: str = ""
    absent: tuple[str, ...] | None = None
    label_id: str = ""
    packed: bytearray = field(default_factory=bytearray)

    def add(self, category: int, box: Box | None, flags: tuple[bool | None, ...], crowd: bool | None = False) -> None:
        self.packed += _OBJECT.pack(category, *(box or [math.nan] * 4), *map(_FLAGS.index, flags), crowd)

    def objects(self, classes: list[str]) -> Iterator[ObjectRecord]:
        for category, x1, y1, x2, y2, *flags, crowd in _OBJECT.iter_unpack(self.packed):
            box = None if math.isnan(x1) else (x1, y1, x2, y2)
            truncated, occluded, difficult = (_FLAGS[flag] for flag in flags)
            yield ObjectRecord(classes[category], box, truncated, occluded, difficult, crowd)


@dataclass
class Listing:
    file: str
    entries: list[Entry]
    classes: list[str]
    """The name of each number that the entries use; empty where the file gives none."""
    boxes_are_shares: bool = False


def gather(dataset: Dataset, tree: Tree, listings: list[Listing]) -> Dataset:
    located = [(listing, locate(tree, listing.file, listing.entries)) for listing in listings]
    bases = [
        [
            base_of(found[0], as_path(entry.stated))
            for entry, found in zip(listing.entries, all_found, strict=True)
            if found
        ]
        for listing, all_found in located
    ]
    usual_bases = [usual(found, _home_of(listing.file)) for found, listing in zip(bases, listings, strict=True)]
    namer = Namer(dataset, tree, {base for found in bases for base in found} | set(usual_bases))
    labels_of: dict[str, tuple[str, int]] = {}
    for (listing, all_found), base in zip(located, usual_bases, strict=True):
        _add_listing(namer, listing, all_found, base, labels_of)
    return namer.finish()


def locate(tree: Tree, file: str, entries: list[Entry]) -> list[Found]:
    """The photos of the entries of the label file `file`."""
    own_set, home = image_set_of_list(file), _home_of(file)
    words = re.split(r"[_ -]", name_of(file).rpartition(".")[0])
    named = [name for name in ("_".join(words[start:]) for start in range(len(words))) if name]  # as in instances_val
    tops = [joined(home, name) for name in PHOTO_FOLDERS] + [home]
    folders = [joined(top, name) for name in named for top in tops] + [home, folder_of(file), *tops]
    folders = [folder for folder in dict.fromkeys(folders) if tree.has_photos_below(folder)]

    def image_set(at: int) -> str:
        # Train and val are often two lists of one folder's photos.
        return found if (found := entries[at].image_set or own_set) in tree.image_sets else ""

    def guesses(at: int) -> Iterator[str]:
        by_set = [joined(top, entries[at].image_set) for top in tops if entries[at].image_set]
        return (joined(folder, names[at]) for folder in by_set + folders)

    names = [as_path(entry.stated) for entry in entries]
    return tree.pair(names, guesses, image_set)


def as_path(stated: str) -> str:
    """A path as any system or tool writes it, from below any root, drive or host."""
    path = stated.replace("\\", "/")
    if path.startswith(("/data/upload/", "/data/local-files/")) or "://" in path:
        path = unquote(re.sub(r"^.*\?d=|\?.*", "", path))
    return "/".join(part for part in path.split("/") if part not in ("", ".", ".."))


def _add_listing(
    namer: Namer, listing: Listing, all_found: list[Found], base: str, labels_of: dict[str, tuple[str, int]]
) -> None:
    where, clashes = namer.tree.where(listing.file), []
    images = _merged(listing.entries, all_found, base)
    for path, (entry, found) in images.items():
        try:
            photo = namer.only(found)
            if entry.problem:
                raise HowhardError(entry.problem)
            objects = tuple(entry.objects(listing.classes))
            labels = (listing.file, hash(frozenset(objects)))
            earlier = labels_of.setdefault(path, labels)
            if earlier is labels:
                image_set = entry.image_set or image_set_of_list(listing.file) or None
                are_shares = listing.boxes_are_shares
                namer.add(photo, path, objects, entry.size, image_set, are_shares, entry.absent, entry.label_id)
            elif earlier[1] != labels[1]:
                clashes.append(earlier[0])
                raise HowhardError(f"{earlier[0]} gives it other labels, which are used")
        except HowhardError as error:
            namer.dataset.pass_over(Loss.LABELS, f"{where}: {entry.stated}: {error}")
    if len(clashes) > len(images) / 2:
        raise HowhardError(f"{where} and {clashes[0]} give the same images different labels; name the file to read")
    if outside := [entry.stated for entry, found in images.values() if not found and _is_elsewhere(entry.stated)]:
        namer.dataset.warnings.append(
            f"{where}: paths outside the data set's folder are not followed ({len(outside):,}, such as {outside[0]}); "
            "put the photos into it, or give their folder with --images"
        )


def _merged(entries: list[Entry], all_found: list[Found], base: str) -> dict[str, tuple[Entry, Found]]:
    """By the path of the photo, or where it would be. One image may be listed twice, or in two spellings."""
    spelled = {as_id(found[0]).lower(): found[0] for found in all_found if len(found) == 1}
    images: dict[str, tuple[Entry, Found]] = {}
    for entry, found in zip(entries, all_found, strict=True):
        path = found[0] if len(found) == 1 else joined(base, _below_base(entry.stated))
        twin = spelled.get(as_id(path).lower(), "")
        if not found and twin and path.lower() in (twin.lower(), without_suffix(twin).lower()):
            path, found = twin, (twin,)
        first, _ = images.setdefault(path, (entry, found))
        if first is not entry:
            first.problem = first.problem or entry.problem
            first.packed += entry.packed if entry.packed != first.packed else b""
    return images


def _below_base(stated: str) -> str:
    path = as_path(stated)
    if (inside := split_at(path, PHOTO_FOLDERS)) and ".." not in stated.lstrip("./\\"):
        return inside[1]
    return name_of(path) if _is_elsewhere(stated) else path


def _is_elsewhere(stated: str) -> bool:
    return bool(_ELSEWHERE.match(stated.replace("\\", "/")))


def _home_of(file: str) -> str:
    folder = folder_of(file)
    return folder_of(folder) if name_of(folder).lower() in LABEL_FOLDERS else folder
