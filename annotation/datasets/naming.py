"""Giving the images of a data set their ids: the path below the image folder, without the extension."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from annotation.datasets.class_codes import CodeBook, is_no_class
from annotation.datasets.layout import (
    PHOTO_FOLDERS,
    as_id,
    below,
    common_folder,
    folder_of,
    image_set_of,
    is_mask,
    name_of,
    split_at,
    without_suffix,
)
from annotation.datasets.records import MAX_ID_LENGTH, Dataset, ImageRecord, Loss, ObjectRecord, is_unprintable
from annotation.datasets.tree import Found, Tree
from howhard.errors import HowhardError

_ROBOFLOW_NAME = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")


class Namer:
    """Adds records to a data set. The image folder is the deepest that holds the photos of all the label files."""

    def __init__(self, dataset: Dataset, tree: Tree, bases: Iterable[str]) -> None:
        self.dataset, self.tree, self.folder = dataset, tree, common_folder(bases)
        self.names: set[str] = set()
        self.labelled: set[str] = set()
        self.codes = CodeBook(tree)
        self.word = cache(lambda label: "" if is_no_class(label) else self.codes.word(label))
        self.no_classes: Counter[str] = Counter()

    def id_of(self, path: str) -> str:
        return as_id(below(self.folder, path))

    def add(
        self,
        photo: str | None,
        expected_at: str,
        objects: Iterable[ObjectRecord],
        size: tuple[int, int] | None = None,
        image_set: str | None = None,
        boxes_are_shares: bool = False,
        absent: tuple[str, ...] | None = None,
        label_id: str = "",
    ) -> None:
        """Where there is no photo, `expected_at` says where it would be. With no `image_set`, its folders tell."""
        file_name = below(self.folder, photo or expected_at)
        name = as_id(file_name)
        if len(name) > MAX_ID_LENGTH or is_unprintable(name) or not name:
            raise HowhardError(f"its name is empty, over {MAX_ID_LENGTH} characters, or cannot be printed")
        if name in self.names:
            raise HowhardError(f"another image has the id {name}, which leaves out the extension")
        objects = tuple(self._in_words(objects))
        self.names.add(name)
        record = ImageRecord(
            name,
            self.tree.photo_root / photo if photo else None,
            objects,
            size,
            image_set_of(photo or expected_at) if image_set is None else image_set,
            file_name if without_suffix(file_name) != file_name else "",
            boxes_are_shares,
            absent and tuple(self._known_words(absent)),
            self.dataset.is_labelled,
            label_id,
        )
        self.dataset.images.append(record)

    def only(self, found: Found) -> str | None:
        self.labelled.update(found)
        if len(found) > 1:
            raise HowhardError(f"its photo could be {found[0]} or {found[1]}")
        return found[0] if found else None

    def finish(self, advice: str = "") -> Dataset:
        """Says which pictures no label names, and which labels are no classes."""
        self._count_unlabelled(advice)
        self.no_classes.update(dict.fromkeys(filter(is_no_class, self.dataset.classes), 0))
        self.dataset.classes = self._known_words(self.dataset.classes)
        ids = self.dataset.class_ids
        self.dataset.class_ids = {(number, word) for number, label in ids for word in self._known_words([label])}
        self.dataset.class_words = self.codes.words
        for label, count in self.no_classes.items():
            left_out = f", and its objects are left out: {count:,}" * bool(count)
            self.dataset.warnings.append(f"The label {label} is no class, so nobody is asked about it{left_out}.")
        sources = Counter(found[1] for name in self.names if (found := _ROBOFLOW_NAME.fullmatch(name_of(name))))
        if copies := sources.total() - len(sources):
            self.dataset.warnings.append(
                f"Roboflow's names suggest that {copies:,} of the photos are augmented copies of others. A person who "
                "meets a scene twice answers faster, so export a version with no augmentation."
            )
        return self.dataset

    def _in_words(self, objects: Iterable[ObjectRecord]) -> Iterator[ObjectRecord]:
        for item in objects:
            if word := self.word(item.category):
                yield item if word == item.category else replace(item, category=word)
            else:
                self.no_classes[item.category] += 1

    def _known_words(self, labels: Iterable[str]) -> list[str]:
        return list(filter(None, map(self.word, filter(self.codes.knows, labels))))

    def _count_unlabelled(self, advice: str) -> None:
        masks: list[str] = []
        inside: list[str] = []
        outside: list[str] = []
        for photo in self.tree.photos:
            if photo not in self.labelled:
                is_inside = not self.folder or photo.startswith(f"{self.folder}/")
                (masks if is_mask(photo) else inside if is_inside else outside).append(photo)
        root = self.tree.photo_root
        if inside:
            count = "1 photo has" if len(inside) == 1 else f"{len(inside):,} photos have"
            line = f"{root / self.folder}: {count} no annotation, such as {self.id_of(inside[0])}"
            self.dataset.pass_over(Loss.NO_LABELS, line + advice, len(inside))
        if outside:
            line = f"{root}: the labels name no photo outside {self.folder}/ ({len(outside):,}, such as {outside[0]})"
            self.dataset.pass_over(Loss.NO_LABELS, line, len(outside))
        self.pass_over_masks(masks)

    def pass_over_masks(self, masks: list[str]) -> None:
        if masks:
            line = f"{self.tree.photo_root}: masks and thumbnails are not read ({len(masks):,}, such as {masks[0]})"
            self.dataset.pass_over(Loss.MASK, line, len(masks))


def base_of(photo: str, stated: str) -> str:
    """The folder in which the path `stated` leads to `photo`, or the images/ that it passes through."""
    parts, base = as_id(stated).lower().split("/")[:-1], folder_of(photo)
    while parts and base and as_id(name_of(base)).lower() == parts.pop():
        base = folder_of(base)
    through = split_at(photo, PHOTO_FOLDERS)
    return through[0] if through and len(through[0]) > len(base) else base


def usual(bases: Iterable[str], otherwise: str) -> str:
    return next((base for base, _ in Counter(bases).most_common(1)), otherwise)
