"""COCO JSON: one file, one in annotations/ for each split, or one in each split's folder."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

from annotation.datasets.coco_boxes import box_of, is_empty, may_be_shares, numbers
from annotation.datasets.layout import folder_of, name_of
from annotation.datasets.listings import Entry, Listing, gather
from annotation.datasets.records import Dataset, Loss, class_name, stated_size
from annotation.datasets.tree import Tree
from annotation.datasets.unread import refusal_of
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
    files = [file for file in tree.files(".json") if _is_instances(file) or _SIGNS.match(beginning(tree.where(file)))]
    files = [file for file in files if not refusal_of(tree.where(file))]
    with_instances = set(map(folder_of, filter(_is_instances, files)))
    return [file for file in files if _is_instances(file) or folder_of(file) not in with_instances]


def _is_instances(file: str) -> bool:
    return name_of(file).lower().startswith("instances")


class _CocoFile:
    """Images, annotations and categories come in any order, so they are joined at the end."""

    def __init__(self, tree: Tree, file: str) -> None:
        self.file, self.path = file, tree.root / file
        self.entries: dict[str, Entry] = defaultdict(Entry)
        self.categories: dict[str, dict[str, Any]] = {}
        self.numbers: dict[str, int] = {}
        self.counts: Counter[str] = Counter()
        self.empty: list[tuple[Entry, str, tuple[bool | None, ...]]] = []
        self.with_small_boxes: set[str] = set()

    def read(self, dataset: Dataset, progress: Progress) -> Listing:
        readers = {"images": self._image, "annotations": self._annotation, "categories": self._category}
        for key, value, *_ in json_pieces(self.path, progress):
            if key in readers and isinstance(value, dict):
                self.counts[key] += 1
                readers[key](value)
        if absent := [key for key in ("images", "categories", "annotations") if not self.counts[key]]:
            raise UnreadableFile(self.path, f"this is not a COCO file of labelled objects: it has no {absent[0]}")
        self._settle_empty(dataset)
        classes = self._classes()
        are_shares = self._settle_shares(dataset)
        if "" in classes:
            unknown = list(self.numbers)[classes.index("")]
            for entry in self.entries.values():
                if any(not item.category for item in entry.objects(classes)):
                    entry.problem = f"it has an object whose category_id, such as {unknown}, has no name in categories"
        dataset.classes += self._declared_classes()
        dataset.class_ids |= {
            (int(key), _name(category))
            for key, category in self.categories.items()
            if re.fullmatch(r"\d{1,18}", key) and _name(category)
        }
        if strays := [key for key, entry in self.entries.items() if not entry.stated]:
            line = f"{self.path}: {len(strays):,} image ids have no file_name in images, such as {strays[0]}"
            dataset.pass_over(Loss.LABELS, line, len(strays))
        if count := self.counts["bad boxes"]:
            dataset.warnings.append(
                f"{self.path}: objects whose bbox is not four numbers are kept with none: {count:,}"
            )
        for entry in self.entries.values():
            entry.absent = entry.absent and tuple(_name(self.categories.get(key, {})) for key in entry.absent)
        return Listing(self.file, [entry for entry in self.entries.values() if entry.stated], classes, are_shares)

    def _settle_empty(self, dataset: Dataset) -> None:
        """Among real boxes, an empty one is an editor's leftover. Where all are empty, they label whole images."""
        for entry, category, flags in self.empty:
            if self.counts["boxes"]:  # its class is still in doubt, so the No question is about another
                others = self.categories if entry.absent is None else entry.absent
                entry.absent = tuple(key for key in others if key != category)
            else:
                entry.add(self.numbers.setdefault(category, len(self.numbers)), None, flags)
        if self.empty and self.counts["boxes"]:
            dataset.warnings.append(
                f"{self.path}: annotations with an empty bbox and no mask are left out "
                f"({len(self.empty):,}, such as one of {self.empty[0][0].stated})"
            )

    def _settle_shares(self, dataset: Dataset) -> bool:
        """Brings boxes from 0 to 1 into pixels. True where they stay shares, as the file does not state the sizes."""
        entries = [self.entries[key] for key in self.with_small_boxes]
        are_all = self.counts["small boxes"] == self.counts["boxes"]
        are_kept = are_all and not all(entry.size for entry in entries)
        count = self.counts["small boxes"] * are_kept
        for entry in () if are_kept else entries:
            objects, entry.packed = list(entry.objects(list(self.numbers))), bytearray()
            for item in objects:
                # Among boxes in pixels, 0, 0, 1, 1 is one pixel.
                if (box := item.box) and may_be_shares(box) and (are_all or any(value % 1 for value in box)):
                    x, y = entry.size or (0, 0)
                    box = (box[0] * x, box[1] * y, box[2] * x, box[3] * y) if entry.size else None
                    count += bool(box)
                    self.counts["bad boxes"] += not box
                entry.add(self.numbers[item.category], box, item.values()[2:], item.crowd)
        if count:
            dataset.warnings.append(f"{self.path}: took boxes from 0 to 1 for shares of the image's sides: {count:,}")
        return are_kept

    def _image(self, image: dict[str, Any]) -> None:
        key, name = _id(image.get("id")), file_name_of(image)
        entry = self.entries[key]
        if entry.stated not in ("", name):
            entry.problem = f"{name} has the same id, {key}, so the objects of the two cannot be told apart"
            self.entries[f"{key} {name}"] = Entry(name, problem=f"{entry.stated} has the same id, {key}")
            return
        entry.stated, entry.label_id = name, key
        if sides := numbers([image.get("width"), image.get("height")]):
            entry.size = stated_size(*sides)
        if isinstance(absent := image.get("neg_category_ids"), list):  # LVIS; they get their names at the end
            entry.absent = tuple(map(_id, absent))

    def _annotation(self, item: dict[str, Any]) -> None:
        """A crowd is one object of its class, so the class is present."""
        image, category, box = _id(item.get("image_id")), _id(item.get("category_id")), box_of(item)
        if isinstance(attributes := item.get("attributes"), dict):  # as CVAT writes them
            item = attributes | item
        said = (item.get("truncated"), item.get("occluded"), item.get("difficult", item.get("ignore") or None))
        flags = tuple(map(_flag, said))
        if box:
            self.counts["boxes"] += 1
            if may_be_shares(box):
                self.counts["small boxes"] += 1
                self.with_small_boxes.add(image)
        elif is_empty(item):
            self.empty.append((self.entries[image], category, flags))
            return
        elif item.get("bbox"):
            self.counts["bad boxes"] += 1
        is_crowd = bool(_flag(item.get("iscrowd")))
        self.entries[image].add(self.numbers.setdefault(category, len(self.numbers)), box, flags, is_crowd)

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
