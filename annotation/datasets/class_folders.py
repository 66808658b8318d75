"""One folder a class: photos/cat/a.jpg, or photos/train/cat/a.jpg."""

from collections import defaultdict
from contextlib import suppress

from annotation.datasets.layout import (
    LABEL_FOLDERS,
    PHOTO_FOLDERS,
    below,
    common_folder,
    folder_of,
    image_set_named,
    name_of,
)
from annotation.datasets.naming import Namer
from annotation.datasets.records import Dataset, Loss, ObjectRecord, class_name
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.photos import content_hash, read_photo
from howhard.progress import Progress

_LAYOUT_NAMES = {*PHOTO_FOLDERS, *LABEL_FOLDERS, "masks"}
_NO_CLASS = {"no_label", "unlabeled", "unlabelled", *_LAYOUT_NAMES}  # the first are CVAT's and Roboflow's


def read_class_folders(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there are not two classes."""
    folders = set(map(folder_of, tree.photos))
    innermost = folders - {
        "/".join(parts[:at]) for f in folders for parts in [f.split("/")] for at in range(len(parts))
    }
    root = common_folder(innermost)
    splits = _splits([below(root, folder).split("/") for folder in innermost])
    class_of = {folder: _class_of(root, folder, splits) for folder in folders}
    if len({name for name, _ in class_of.values() if name}) < 2:
        return None

    dataset = Dataset("one folder a class", is_exhaustive=False)
    if unusual := sorted(top for top in splits if not image_set_named(top)):
        dataset.warnings.append(f"Read as a split, since another split has the same folders: {', '.join(unusual)}.")
    namer = Namer(dataset, tree, [root])
    copies = _copies(tree, class_of)
    for done, photo in enumerate(tree.photos):
        progress("Reading labels", done, len(tree.photos))
        name, image_set = class_of[folder_of(photo)]
        try:
            if not name:
                raise HowhardError("it is in no class's folder")
            names = dict.fromkeys([name, *(class_of[folder_of(copy)][0] for copy in copies.get(photo, ()))])
            objects = [ObjectRecord(class_name(each)) for each in names if each]
            namer.add(photo, photo, objects, image_set=image_set or image_set_named(name_of(root)))
        except HowhardError as error:
            dataset.pass_over(Loss.LABELS if name else Loss.NO_LABELS, f"{tree.photo_root / photo}: {error}")
    namer.labelled.update(tree.photos)
    return namer.finish()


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


def _class_of(root: str, folder: str, splits: set[str]) -> tuple[str, str]:
    """The class, which is empty where there is none, and the image set."""
    if not folder or (root and not folder.startswith(f"{root}/")):
        return "", ""
    parts, image_set = below(root, folder).split("/"), ""
    if parts[0] in splits:
        top, *parts = parts
        image_set = image_set_named(top)
        while len(parts) > 1 and (parts[0] == top or parts[0].lower() in _LAYOUT_NAMES):
            parts.pop(0)
    return (parts[0] if parts and parts[0].lower() not in _NO_CLASS else ""), image_set


def _copies(tree: Tree, class_of: dict[str, tuple[str, str]]) -> dict[str, list[str]]:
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
