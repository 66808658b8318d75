"""COCO JSON: one file, one in annotations/ for each split, or one in each split's folder."""

import math
import re
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from annotation.datasets.layout import folder_of, name_of
from annotation.datasets.listings import Entry, Listing, gather
from annotation.datasets.records import Box, Dataset, Loss, box_around, box_between, class_name, stated_size
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.json_stream import json_pieces
from howhard.files.text import UnreadableFile, beginning
from howhard.progress import Progress

_SIGNS = re.compile(r'\s*\{.*"(images|annotations|licenses|supercategory)"\s*:', re.DOTALL)
_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


def read_coco(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no COCO file."""
    dataset, listings = Dataset("COCO"), []
    for file in [tree.chosen] if tree.chosen else _label_files(tree):
        try:
            listings.append(_CocoFile(tree, file).read(dataset, progress))
        except HowhardError as error:
            dataset.pass_over(Loss.LABEL_FILE, str(error))
    if not listings:
        return dataset if dataset.passed_over else None
    return gather(dataset, tree, listings)


def file_name_of(image: dict[str, Any]) -> str:
    return str(next(filter(None, map(image.get, ("file_name", "filename", "coco_url"))), "")).strip()


def _label_files(tree: Tree) -> list[str]:
    """Beside instances, the captions, keypoints and stuff of the same images are left alone."""
    files = tree.files(".json")
    with_instances = {folder_of(file) for file in files if name_of(file).lower().startswith("instances")}
    return [
        file
        for file in files
        if name_of(file).lower().startswith("instances")
        or (folder_of(file) not in with_instances and _SIGNS.match(beginning(tree.where(file))))
    ]


class _CocoFile:
    """Images, annotations and categories come in any order, so they are joined at the end."""

    def __init__(self, tree: Tree, file: str) -> None:
        self.file, self.path = file, tree.root / file
        self.entries: dict[str, Entry] = defaultdict(Entry)
        self.categories: dict[str, dict[str, Any]] = {}
        self.numbers: dict[str, int] = {}
        self.counts: Counter[str] = Counter()

    def read(self, dataset: Dataset, progress: Progress) -> Listing:
        readers = {"images": self._image, "annotations": self._annotation, "categories": self._category}
        for key, value, *_ in json_pieces(self.path, progress):
            if key in readers and isinstance(value, dict):
                self.counts[key] += 1
                readers[key](value)
        if absent := [key for key in ("images", "categories", "annotations") if not self.counts[key]]:
            raise UnreadableFile(self.path, f"this is not a COCO file of labelled objects: it has no {absent[0]}")
        classes = self._classes()
        if "" in classes:
            unknown = list(self.numbers)[classes.index("")]
            for entry in self.entries.values():
                if any(not item.category for item in entry.objects(classes)):
                    entry.problem = f"it has an object whose category_id, such as {unknown}, has no name in categories"
        dataset.classes += self._declared_classes()
        if strays := [key for key, entry in self.entries.items() if not entry.stated]:
            line = f"{self.path}: {len(strays):,} image ids have no file_name in images, such as {strays[0]}"
            dataset.pass_over(Loss.LABELS, line, len(strays))
        if count := self.counts["bad boxes"]:
            dataset.warnings.append(
                f"{self.path}: objects whose bbox is not four numbers are kept with none: {count:,}"
            )
        for entry in self.entries.values():
            entry.absent = entry.absent and tuple(_name(self.categories.get(key, {})) for key in entry.absent)
        return Listing(self.file, [entry for entry in self.entries.values() if entry.stated], classes)

    def _image(self, image: dict[str, Any]) -> None:
        key, name = _id(image.get("id")), file_name_of(image)
        entry = self.entries[key]
        if entry.stated not in ("", name):
            entry.problem = f"{name} has the same id, {key}, so the objects of the two cannot be told apart"
            self.entries[f"{key} {name}"] = Entry(name, problem=f"{entry.stated} has the same id, {key}")
            return
        entry.stated = name
        if sides := _numbers([image.get("width"), image.get("height")]):
            entry.size = stated_size(*sides)
        if isinstance(absent := image.get("neg_category_ids"), list):  # LVIS; they get their names at the end
            entry.absent = tuple(map(_id, absent))

    def _annotation(self, item: dict[str, Any]) -> None:
        """A crowd is one object of its class, so the class is present."""
        number = self.numbers.setdefault(_id(item.get("category_id")), len(self.numbers))
        box = _box(item)
        self.counts["bad boxes"] += box is None and bool(item.get("bbox"))
        if isinstance(attributes := item.get("attributes"), dict):  # as CVAT writes them
            item = attributes | item
        flags = (item.get("truncated"), item.get("occluded"), item.get("difficult", item.get("ignore") or None))
        self.entries[_id(item.get("image_id"))].add(number, box, tuple(map(_flag, flags)))

    def _category(self, category: dict[str, Any]) -> None:
        key = _id(category.get("id"))
        if _name(self.categories.setdefault(key, category)) != _name(category):
            raise UnreadableFile(self.path, f"two categories have the id {key}")

    def _classes(self) -> list[str]:
        return [_name(self.categories.get(key, {})) for key in self.numbers]

    def _declared_classes(self) -> list[str]:
        """Without the empty heading that Roboflow lists above the others: its objects are there, under other names."""
        headings = {str(category.get("supercategory")) for category in self.categories.values() if _is_under(category)}
        names = map(_name, self.categories.values())
        return [name for name in names if name and name not in headings]


def _is_under(category: dict[str, Any]) -> bool:
    return category.get("supercategory") != category.get("name")


def _name(category: dict[str, Any]) -> str:
    with suppress(HowhardError):
        return class_name("" if category.get("name") is None else str(category["name"]))
    return ""


def _id(value: Any) -> str:
    """7, 7.0 and "7" are one id."""
    return str(value).strip().removesuffix(".0")


def _flag(value: Any) -> bool | None:
    return None if value is None else _WORDS.get(_id(value).lower())


def _box(item: dict[str, Any]) -> Box | None:
    if len(box := _numbers(item.get("bbox"))) in (4, 5):  # a fifth is an angle
        return box_between(box[0], box[1], box[0] + box[2], box[1] + box[3])
    polygons = item.get("segmentation")
    points = [at for polygon in polygons for at in _numbers(polygon)] if isinstance(polygons, list) else []
    return box_around(points) if points and len(points) % 2 == 0 else None


def _numbers(values: Any) -> list[float]:
    """Empty unless all are numbers."""
    try:
        numbers = list(map(float, values)) if isinstance(values, list) else []
    except (TypeError, ValueError, OverflowError):
        return []
    return numbers if math.isfinite(sum(numbers)) else []
