"""Telling a data set's format from its files."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from annotation.datasets.class_folders import read_class_folders
from annotation.datasets.coco import read_coco
from annotation.datasets.hugging_face import read_hugging_face
from annotation.datasets.label_table import read_label_tables
from annotation.datasets.labelme import is_labelme, read_labelme
from annotation.datasets.layout import LABEL_FOLDERS, PHOTO_FOLDERS
from annotation.datasets.open_images import is_open_images, read_open_images
from annotation.datasets.records import Dataset, Loss
from annotation.datasets.tree import Tree
from annotation.datasets.unlabelled import read_unlabelled
from annotation.datasets.unread import refusal_of, unread_labels
from annotation.datasets.voc import read_voc
from annotation.datasets.yolo import read_yolo
from annotation.datasets.yolo_names import is_names_file
from howhard.errors import HowhardError
from howhard.files.photos import SUFFIXES, about_unread, find_photos, suffix_of, unread_pictures, walk
from howhard.progress import Progress, silent

FORMATS = "PASCAL VOC, COCO, YOLO, LabelMe, Open Images, Hugging Face's metadata.jsonl, or a table of image and label"
NO_LABELS = "none"
READERS: dict[str, Callable[[Tree, Progress], Dataset | None]] = {
    "voc": read_voc,
    "coco": read_coco,
    "yolo": read_yolo,
    "labelme": read_labelme,
    "open-images": read_open_images,
    "hugging-face": read_hugging_face,
    "table": read_label_tables,
    "folders": read_class_folders,
    NO_LABELS: read_unlabelled,
}
_BY_PREFERENCE = (("voc", "coco", "yolo", "labelme"), ("open-images", "hugging-face"), ("table",))
_OF_A_RUN = re.compile(r"runs/(detect|segment|classify|pose|obb|(train|val)/exp\d*)/")  # what Ultralytics' models wrote
_PARTS_WITH_LABELS = tuple(f"{name}/" for name in (*LABEL_FOLDERS, "imagesets"))


def read_dataset(
    path: Path,
    progress: Progress = silent,
    kind: str | None = None,
    images: Path | None = None,
    keeps_codes: bool = False,
    without: Iterable[Path] = (),
) -> Dataset:
    """`path` is a folder or one label file. `kind` is a key of READERS, and `images` the photos' own folder.

    Photos among which no labels are found make a data set that is not `is_labelled`. Labels that fail are an error.
    `without` are files or folders that may lie among the labels and hold none, such as a model's predictions.
    """
    if not path.exists():
        raise HowhardError(f"{path}: no such file or folder")
    if images and not images.is_dir():
        raise HowhardError(f"{images}: no such folder")
    progress("Looking for files", 0, 1)
    if kind == NO_LABELS and (images or not path.is_dir()):
        raise HowhardError(f"{path}: with --format none, give only the folder of the photos, or its zip")
    tree = _tree_of_photos(path) if kind == NO_LABELS else tree_around(path, images, without)
    tree.keeps_codes = keeps_codes
    kind = kind or (_kind_of_file(path) if tree.chosen else None)
    found = (_read_any(tree, kinds, progress) for kinds in ([(kind,)] if kind else _BY_PREFERENCE))
    dataset = next(filter(None, found), None) or (None if kind else _fall_back_on_folders(path, tree, progress))
    if not (dataset or kind or images):
        tree = _tree_of_photos(path, tree)
        dataset = _read_any(tree, (NO_LABELS,), progress)
    unread = unread_pictures(tree.photo_root, walk(images) if images else tree.other_files())
    if dataset is None:
        wanted = f"labels in the format {kind}" if kind else f"labels that howhard reads: {FORMATS}"
        wanted = "photos" if kind == NO_LABELS else wanted if kind or images else f"photos, and no {wanted}"
        raise HowhardError(f"{path}: found no {wanted}{f'; {about_unread(unread)}' if unread else ''}")
    if unread:
        dataset.pass_over(Loss.KIND, f"{tree.photo_root}: {about_unread(unread)}", len(unread))
    if not tree.chosen:
        dataset.warnings += [f"Not read: {tree.root}/{line}" for line in unread_labels(tree)]
    return dataset


def tree_around(path: Path, images: Path | None, without: Iterable[Path] = ()) -> Tree:
    root, chosen = (path, "") if path.is_dir() else (path.parent, path.name)
    if is_part := _is_part_of_a_data_set(root.resolve(), has_chosen=bool(chosen)):
        root, chosen = root.resolve().parent, chosen and f"{root.resolve().name}/{chosen}"
    names = [name for name in walk(root) if not _OF_A_RUN.match(name)]
    photos = [name for name in (walk(images) if images else names) if suffix_of(name) in SUFFIXES]
    inside = (place for place in map(Path.resolve, without) if root.resolve() in place.parents)
    passed = tuple(f"{place.relative_to(root.resolve()).as_posix()}/" for place in inside)
    others = [name for name in names if suffix_of(name) not in SUFFIXES]
    others = [name for name in others if name == chosen or not f"{name}/".startswith(passed)]
    if is_part:  # other folders beside it may be other data sets
        others = [name for name in others if "/" not in name or name.lower().startswith(_PARTS_WITH_LABELS)]
    return Tree(root, images or root, photos, others, chosen)


def _tree_of_photos(folder: Path, around: Tree | None = None) -> Tree:
    """Only what is in the folder: with no labels, nothing ties the photos beside it to it."""
    if around and around.root == folder:
        return around
    names = list(walk(folder))
    photos = [name for name in names if suffix_of(name) in SUFFIXES]
    return Tree(folder, folder, photos, [name for name in names if suffix_of(name) not in SUFFIXES])


def _is_part_of_a_data_set(folder: Path, has_chosen: bool) -> bool:
    """Such as Annotations/, whose photos are beside it, or JPEGImages/, whose labels are."""
    if folder.name.lower() in LABEL_FOLDERS:
        return not any(find_photos(folder))
    is_of_photos = folder.name.lower() in PHOTO_FOLDERS and not has_chosen
    return is_of_photos and any(entry.name.lower() in LABEL_FOLDERS for entry in folder.parent.iterdir())


def _kind_of_file(path: Path) -> str:
    suffix = path.suffix.lower()
    if refusal := refusal_of(str(path)):
        raise HowhardError(f"{path} {refusal}")
    if suffix in (*SUFFIXES, ".xml") or (suffix == ".json" and is_labelme(str(path))):
        raise HowhardError(f"{path}: give the folder of the data set")
    if suffix in (".json", ".jsonl"):
        return "coco" if suffix == ".json" else "hugging-face"
    return "yolo" if is_names_file(path.name) else "open-images" if is_open_images(path) else "table"


def _fall_back_on_folders(path: Path, tree: Tree, progress: Progress) -> Dataset | None:
    """Only where nothing suggests that the labels are elsewhere, and the folders mean something else."""
    if unread := unread_labels(tree, or_unknown=True):
        raise HowhardError(f"{path}: found no labels that howhard reads: {unread[0]}{_hint(tree)}")
    dataset = read_class_folders(tree, progress, is_asked_for=False)
    return dataset and _with_images(dataset)


def _hint(tree: Tree) -> str:
    if tree.chosen or not tree.photos:
        return ""
    with suppress(HowhardError):
        if read_class_folders(tree, silent, is_asked_for=False):
            return "; or add --format folders to read one folder a class, or --format none to take the photos alone"
    return "; or add --format none to take the photos alone"


def _with_images(dataset: Dataset) -> Dataset:
    if not dataset.images:
        many = len(dataset.passed_over) > 1
        raise HowhardError("no image could be read; the first problem was " * many + dataset.passed_over[0])
    return dataset


def _read_any(tree: Tree, kinds: tuple[str, ...], progress: Progress) -> Dataset | None:
    """Of several formats in one folder, the one that labels most photos. Labels that fail never give way to folders."""
    found: dict[str, Dataset] = {}
    failures = []
    for kind in kinds:
        try:
            if dataset := READERS[kind](tree, progress):
                found[kind] = _with_images(dataset)
        except HowhardError as error:
            failures.append(error)
    if not found:
        if failures:
            unread = "".join(f"; {line}" for line in ([] if tree.chosen else unread_labels(tree)[:1]))
            raise HowhardError(f"{failures[0]}{unread}{'' if kinds[0] in ('folders', NO_LABELS) else _hint(tree)}")
        return None
    best = max(found, key=lambda kind: len(found) > 1 and sum(bool(image.photo) for image in found[kind].images))
    dataset = found.pop(best)
    dataset.warnings += [
        f"It also has {other.format} labels; --format {kind} reads those." for kind, other in found.items()
    ]
    dataset.warnings += [f"Other labels could not be read: {error}" for error in failures]
    return dataset
