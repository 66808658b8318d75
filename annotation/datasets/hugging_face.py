"""Hugging Face's image folder: a metadata.jsonl for each split, with a line for each photo."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from annotation.datasets.layout import folder_of, name_of
from annotation.datasets.listings import Entry, Listing, gather
from annotation.datasets.records import Box, Dataset, Loss, box_between, class_name
from annotation.datasets.tree import Tree
from annotation.datasets.yolo_names import MAX_BYTES as MAX_CARD_BYTES
from annotation.datasets.yolo_names import NameFinder, parse_yaml
from howhard.errors import HowhardError
from howhard.files.table_lines import MAX_BYTES
from howhard.files.text import UnreadableFile, as_text, open_bytes, read_text
from howhard.progress import Progress

_LABEL_KEYS = (
    *("label_name", "class_name", "category_name", "label", "labels", "class", "classes", "category", "categories"),
    *("category_id", "tags"),
)


def read_hugging_face(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no such file, or where it has only captions and the folders may be the classes."""
    files = [tree.chosen] if tree.chosen else [f for f in tree.files(".jsonl") if name_of(f) == "metadata.jsonl"]
    dataset, listings, names = Dataset("Hugging Face's image folder"), [], _Names(tree)
    for done, file in enumerate(files):
        progress("Reading labels", done, len(files))
        try:
            if listing := _read(tree, file, names, dataset):
                listings.append(listing)
            elif tree.chosen or folder_of(file) in map(folder_of, tree.photos):
                raise UnreadableFile(tree.where(file), "no line has a label, labels, a category or objects")
        except HowhardError as error:
            dataset.pass_over(Loss.LABEL_FILE, str(error))
    if not listings:
        return dataset if dataset.passed_over else None
    return gather(dataset, tree, listings)


def _read(tree: Tree, file: str, names: "_Names", dataset: Dataset) -> Listing | None:
    path, entries, largest = tree.where(file), [], 0.0
    numbers: dict[str, int] = {}
    unused: set[str] = set()
    has_labels = False
    for line, row in _rows(path):
        entries.append(entry := Entry(row["file_name"]))
        key = next((key for key in ("objects", *_LABEL_KEYS) if key in row), "")
        has_labels |= bool(key)
        unused.update(row.keys() - {"file_name", key})
        try:
            for feature, label, box in _objects(key, row.get(key)):
                entry.add(numbers.setdefault(names.of(feature, label), len(numbers)), box, (None, None, None))
                largest = max(largest, *(box or [0]))
        except HowhardError as error:
            entry.problem = f"line {line}: {error}"
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
            entry.problem = f"line {line}: its objects are not each a category with a bbox of four numbers"
    if not has_labels:
        return None
    if unused:
        dataset.warnings.append(f"{path}: these keys are not used: {', '.join(sorted(unused)[:20])}")
    if largest:
        dataset.warnings.append(f"{path}: took each bbox for left, top, width and height")
    return Listing(file, entries, list(numbers), boxes_are_shares=0 < largest <= 1.01)


def _rows(path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_bytes(path, MAX_BYTES) as stream, as_text(path, stream) as text:
        for line, written in enumerate(text, 1):
            if written.strip():
                try:
                    row = json.loads(written, strict=False)
                except (ValueError, RecursionError) as error:
                    raise UnreadableFile(path, "the JSON is damaged", line) from error
                if not isinstance(row, dict) or not isinstance(row.get("file_name"), str):
                    raise UnreadableFile(path, "it has no file_name, which Hugging Face's metadata.jsonl has", line)
                yield line, row


def _objects(key: str, value: Any) -> Iterator[tuple[str, Any, Box | None]]:
    """Each with the key that its label is under. Objects are lists side by side, or one list of them."""
    if value is None:
        raise HowhardError("it has no label")
    if key != "objects":
        yield from ((key, label, None) for label in (value if isinstance(value, list) else [value]))
        return
    for group in value if isinstance(value, list) else [value]:
        if isinstance(group, str):
            yield key, group, None
        elif group:
            inner = [name for name in (*_LABEL_KEYS, "name") if name in group][0]  # noqa: RUF015
            labels, boxes = group[inner], group.get("bbox", group.get("bboxes"))
            if not isinstance(labels, list):
                labels, boxes = [labels], [boxes]
            for label, box in zip(labels, [None] * len(labels) if boxes is None else boxes, strict=True):
                yield inner, label, None if box is None else _box(*map(float, box))


def _box(left: float, top: float, width: float, height: float) -> Box:
    if not math.isfinite(left + top + width + height):
        raise ValueError
    return box_between(left, top, left + width, top + height)


class _Names:
    """A label that is a number has its name in the data set's card, README.md, or in a file of class names."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def of(self, feature: str, label: Any) -> str:
        if isinstance(label, str):
            return class_name(label)
        if label is None or label == -1:
            raise HowhardError("it has no label")
        if type(label) not in (int, float):
            raise HowhardError(f"its {feature} is {str(label)[:60]}, which is no class")
        if name := (self._in_cards.get(feature) or self._in_lists).get(f"{label:.0f}"):
            return class_name(str(name))
        raise HowhardError(
            f"its {feature} {label} is a code, and no file names it; put the data set's README.md, or a classes.txt "
            "with a name on each line, into the folder"
        )

    @cached_property
    def _in_cards(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = {}
        for path in (self.tree.where(file) for file in self.tree.files(".md") if name_of(file) == "README.md"):
            _, _, rest = read_text(path, MAX_CARD_BYTES).partition("---\n")
            pending: list[tuple[str, Any]] = [("", parse_yaml(path, rest.partition("\n---")[0]))]
            seen = set()  # YAML's aliases can make loops
            for feature, node in pending:
                if isinstance(node, str) or id(node) in seen:
                    continue
                seen.add(id(node))
                if isinstance(node, list):
                    pending += [(feature, inner) for inner in node]
                elif isinstance(names := node.get("names"), list):
                    found[feature] = {str(at): name for at, name in enumerate(names)}
                elif isinstance(names, dict):
                    found[feature] = names
                else:
                    pending += [(str(node.get("name", feature)), inner) for inner in node.values()]
        return found

    @cached_property
    def _in_lists(self) -> dict[str, str]:
        names = NameFinder(self.tree).nearest("")
        return {str(number): name for number, name in names.by_number.items()} if names else {}
