"""Open Images: tables of boxes and of whole-image labels, whose classes are codes that another table names."""

import re
from collections import defaultdict
from pathlib import Path

from annotation.datasets.layout import image_set_of_list
from annotation.datasets.listings import Entry, Listing, gather, locate
from annotation.datasets.records import Dataset, Loss, box_between, class_name
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.tables import Row, stream_table
from howhard.files.text import beginning
from howhard.progress import Progress

_SIGNS = re.compile(r'\W*ImageID\b[^\n]*\bLabelName\b[^\n]*\n[^\n]*[,;\t]"?/[mg]/')
_CORNERS = ("XMin", "YMin", "XMax", "YMax")
_OPTIONAL = (*_CORNERS, "Confidence", "IsTruncated", "IsOccluded", "IsGroupOf")
_COLUMNS = {name: [name] for name in ("ImageID", "LabelName", *_OPTIONAL)}


def is_open_images(path: Path | str) -> bool:
    return bool(_SIGNS.match(beginning(path)))


def read_open_images(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no such table. A class is known to be absent only where somebody looked for it."""
    by_set = defaultdict(list)
    for file in [tree.chosen] if tree.chosen else tree.files(".csv"):
        if is_open_images(tree.where(file)):
            by_set[image_set_of_list(file)].append(file)
    if not by_set:
        return None
    dataset, listings = Dataset("Open Images", is_exhaustive=False), []
    for done, files in enumerate(by_set.values()):
        progress("Reading labels", done, len(by_set))
        listing = _read_split(tree, files, dataset)
        if not tree.photos or any(locate(tree, listing.file, listing.entries)):
            listings.append(listing)
        else:
            dataset.pass_over(Loss.LABEL_FILE, f"{tree.where(listing.file)}: it names none of the photos", len(files))
    return gather(dataset, tree, listings) if listings else dataset


def _read_split(tree: Tree, files: list[str], dataset: Dataset) -> Listing:
    entries: dict[str, Entry] = {}
    numbers: dict[str, int] = {}
    unboxed: dict[str, dict[str, bool]] = defaultdict(dict)  # by image and class: whether it is sure
    for file in files:
        for row in stream_table(tree.root / file, _COLUMNS, _OPTIONAL):
            if not (image := row.cells["ImageID"]):
                raise row.error("the row has no ImageID")
            entry = entries.setdefault(image, Entry(image, absent=()))
            try:
                code = class_name(row.cells["LabelName"])
                confidence = row.number("Confidence") if row.cells.get("Confidence") else 1
                corners = [value for side in _CORNERS if side in row.cells and (value := row.number(side)) is not None]
                if confidence == 0:
                    entry.absent = (*(entry.absent or ()), code)
                elif not corners:
                    unboxed[image][code] = unboxed[image].get(code) or confidence == 1
                elif len(corners) < 4 or not all(-0.01 <= value <= 1.01 for value in corners):
                    raise HowhardError("its box is not four numbers from 0 to 1")
                else:
                    flags = _flag(row, "IsTruncated"), _flag(row, "IsOccluded"), None if confidence == 1 else True
                    is_crowd = bool(_flag(row, "IsGroupOf"))
                    entry.add(numbers.setdefault(code, len(numbers)), box_between(*corners), flags, is_crowd)
            except HowhardError as error:
                entry.problem = str(error if str(row.path) in str(error) else row.error(str(error)))
    classes, unsure = list(numbers), 0
    for image, found in unboxed.items():
        boxed = {item.category for item in entries[image].objects(classes)}
        for code in (code for code in found if code not in boxed):
            entries[image].add(numbers.setdefault(code, len(numbers)), None, (None, None, not found[code] or None))
            unsure += not found[code]
    if unsure:
        dataset.warnings.append(
            f"{tree.where(files[0])}: labels with a confidence below 1 are a model's, and make no question: {unsure:,}"
        )
    return Listing(files[0], list(entries.values()), list(numbers), boxes_are_shares=True)


def _flag(row: Row, column: str) -> bool | None:
    return None if row.cells.get(column, "-1") == "-1" else row.flag(column)
