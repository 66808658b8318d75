"""One folder a class: photos/cat/a.jpg, or photos/train/cat/a.jpg."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from annotation.datasets.class_codes import is_file_of_names
from annotation.datasets.layout import (
    LABEL_FOLDERS,
    PHOTO_FOLDERS,
    below,
    common_folder,
    folder_of,
    image_set_named,
    is_mask,
    name_of,
)
from annotation.datasets.masks import folder_of_masks, is_mask_beside_its_photo
from annotation.datasets.naming import Namer
from annotation.datasets.records import Dataset, Loss, ObjectRecord, class_name
from annotation.datasets.tree import Tree
from annotation.datasets.unread import EXPORT
from howhard.errors import HowhardError
from howhard.files.photos import content_hash, read_photo
from howhard.progress import Progress

CLASS_FOLDERS = "one folder a class"
_LAYOUT_NAMES = {*PHOTO_FOLDERS, *LABEL_FOLDERS, "masks"}
_NO_CLASS = {"no_label", "unlabeled", "unlabelled", *_LAYOUT_NAMES}  # the first are CVAT's and Roboflow's
_LABEL_SUFFIXES = (".json", ".jsonl", ".xml", ".txt", ".csv", ".tsv", ".xlsx", ".mat")


class Place(NamedTuple):
    """What a folder says of its photos. The class is empty where there is none."""

    category: str = ""
    image_set: str = ""
    inner: str = ""
    """The path below the class's own folder."""


def read_class_folders(tree: Tree, progress: Progress, is_asked_for: bool = True) -> Dataset | None:
    """None where there are not two classes. Unless they are asked for, folders that seem to hold masks are refused."""
    folders = set(map(folder_of, tree.photos))
    innermost = folders - {
        "/".join(parts[:at]) for f in folders for parts in [f.split("/")] for at in range(len(parts))
    }
    root = common_folder(innermost)
    splits = _splits([below(root, folder).split("/") for folder in innermost])
    class_of = _without_initials({folder: _class_of(root, folder, splits) for folder in folders})
    names_of = {folder: "" if is_mask(f"{inner}/") else name for folder, (name, _, inner) in class_of.items()}
    if not is_asked_for and (masks := folder_of_masks(tree, names_of)):
        raise HowhardError(
            f"{tree.photo_root / masks}: it seems to hold segmentation masks, which are not read; {EXPORT}; "
            "or, if each folder is a class, add --format folders; or, to take the photos alone, --format none"
        )
    if len({place.category for place in class_of.values()} - {""}) < 2:
        return None

    dataset = Dataset(CLASS_FOLDERS, is_exhaustive=False)
    if unusual := sorted(top for top in splits if not image_set_named(top)):
        dataset.warnings.append(f"Read as a split, since another split has the same folders: {', '.join(unusual)}.")
    namer = Namer(dataset, tree, [root])
    copies, masks_inside = _copies(tree, class_of), []
    for done, photo in enumerate(tree.photos):
        progress("Reading labels", done, len(tree.photos))
        name, image_set, inner = class_of[folder_of(photo)]
        if is_mask(f"{inner}/") or is_mask_beside_its_photo(tree, photo):
            masks_inside.append(photo)
            continue
        try:
            if not name:
                raise HowhardError("it is in no class's folder")
            names = dict.fromkeys([name, *(class_of[folder_of(copy)].category for copy in copies.get(photo, ()))])
            objects = [ObjectRecord(class_name(each)) for each in names if each]
            namer.add(photo, photo, objects, image_set=image_set or image_set_named(name_of(root)))
        except HowhardError as error:
            dataset.pass_over(Loss.LABELS if name else Loss.NO_LABELS, f"{tree.photo_root / photo}: {error}")
    namer.labelled.update(tree.photos)
    namer.pass_over_masks(masks_inside)
    dataset.warnings += _remarks(tree, class_of)
    return namer.finish()


def _remarks(tree: Tree, class_of: dict[str, Place]) -> list[str]:
    remarks, plain = [], {"", *_LAYOUT_NAMES}
    if nested := sorted(key for key, place in class_of.items() if place.category and place.inner.lower() not in plain):
        remarks.append(
            f"{tree.photo_root}: folders inside a class's folder are not classes ({len(nested):,}, such as "
            f"{nested[0]}, which is read as {class_of[nested[0]].category}); if they should be, move them up"
        )
    if others := files_that_may_hold_labels(tree):
        remarks.append(
            f"{tree.root}: the classes are the folders' names; files that may hold other labels are not read "
            f"({len(others):,}, such as {others[0]})"
        )
    return remarks


def files_that_may_hold_labels(tree: Tree) -> list[str]:
    return [file for file in tree.files(*_LABEL_SUFFIXES) if not _is_no_label_file(tree, file)]


def _is_no_label_file(tree: Tree, file: str) -> bool:
    is_about = name_of(file).lower().startswith(("readme", "licen"))
    return is_about or (not tree.photos_named(file.rpartition(".")[0]) and is_file_of_names(tree.where(file)))


def _without_initials(class_of: dict[str, Place]) -> dict[str, Place]:
    """SUN397 and Places sort their classes into a folder for each first letter: b/barn, b/beach, c/canyon."""
    letters = {place.category for place in class_of.values() if len(place.category) == 1}
    for name, _, inner in class_of.values():
        if not (inner[:1].lower() == name.lower() and inner[1:2].isalpha()):
            letters.discard(name)
    return {
        folder: Place(inner.partition("/")[0], image_set, inner.partition("/")[2]) if name in letters else place
        for folder, place in class_of.items()
        for name, image_set, inner in [place]
    }


def _splits(paths: list[list[str]]) -> set[str]:
    """The top folders that are named as splits are, and those that share a class's folder with one of these."""
    inside: dict[str, set[str]] = defaultdict(set)
    for top, *parts in paths:
        inside[top].update(part for part in parts if part.lower() not in _NO_CLASS and not image_set_named(part))
    named = set(filter(image_set_named, inside))
    classes = {name for top in named for name in inside[top]}
    splits = named | {top for top in inside if inside[top] & classes}
    # Beside car/ and bus/, a folder named train is a class.
    return splits if len(splits) > len(inside) / 2 else set()


def _class_of(root: str, folder: str, splits: set[str]) -> Place:
    if not folder or (root and not folder.startswith(f"{root}/")):
        return Place()
    parts, image_set = below(root, folder).split("/"), ""
    if parts[0] in splits:
        top, *parts = parts
        image_set = image_set_named(top)
        while len(parts) > 1 and (parts[0] == top or parts[0].lower() in _LAYOUT_NAMES):
            parts.pop(0)
    return Place(parts[0] if parts and parts[0].lower() not in _NO_CLASS else "", image_set, "/".join(parts[1:]))


def _copies(tree: Tree, class_of: dict[str, Place]) -> dict[str, list[str]]:
    """A photo that shows two classes is put into both folders, under any name, and then it has both labels."""
    by_size, by_content = defaultdict(list), defaultdict(list)
    for photo in tree.photos:
        with suppress(OSError):
            by_size[(tree.photo_root / photo).stat().st_size].append(photo)
    mixed = (photos for photos in by_size.values() if len({class_of[folder_of(photo)][0] for photo in photos}) > 1)
    for photo in (photo for photos in mixed for photo in photos):
        with suppress(HowhardError):
            by_content[content_hash(read_photo(tree.photo_root / photo))].append(photo)
    return {photo: photos for photos in by_content.values() for photo in photos}
