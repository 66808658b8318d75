"""The rows of a table of labels: one for each image or object, or with a column of 0 and 1 for each class."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path

from annotation.datasets.label_cells import objects_in
from annotation.datasets.layout import without_suffix
from annotation.datasets.records import Box, ObjectRecord, box_between, class_name
from howhard.errors import HowhardError
from howhard.files.tables import Columns, NoSuchColumns, Row, plain_header, read_header, stream_table

_IMAGE = (
    *(
        "image",
        "filename",
        "image path",
        "file path",
        "file paths",
        "image file",
        "image name",
        "image id",
        "file",
        "img",
        "photo",
    ),
    *("picture", "stimulus", "path", "image url", "id", "name"),
)
_LABEL = (
    *("class name", "category name", "label name", "label", "labels", "class", "classes", "category", "categories"),
    *("choice", "tag", "tags", "object", "objects", "species", "breed", "target"),
)
_CORNERS = {"xmin": ("xmin", "x1"), "ymin": ("ymin", "y1"), "xmax": ("xmax", "x2"), "ymax": ("ymax", "y2")}
_CORNER_AND_SIDES = {
    "left": ("bbox x", "box x", "xmin", "left", "x"),
    "top": ("bbox y", "box y", "ymin", "top", "y"),
    "width": ("bbox width", "bbox w", "box width", "w", "width"),
    "height": ("bbox height", "bbox h", "box height", "h", "height"),
}
_SIZE = {"image width": ("image width", "width"), "image height": ("image height", "height")}
_FLAGS = ("truncated", "occluded", "difficult")
_SPLIT = {"split": ("split", "set", "subset", "image set")}
_CONFIDENCE = {"confidence": ("confidence", "present", "is present")}
_OPTIONAL = (
    _CORNERS | _CORNER_AND_SIDES | _SIZE | {flag: (flag, f"is {flag}") for flag in _FLAGS} | _SPLIT | _CONFIDENCE
)
_NO_CLASS = ("unlabeled", "unlabelled")  # Roboflow's column for photos that nobody has labelled
_MINUS_ONE = re.compile(r"[-\N{MINUS SIGN}]1([.,]0*)?")
_SAMPLE_ROWS = 200

LabelRow = tuple[Row, list[ObjectRecord], str]
"""A row with its objects, or with the reason that they cannot be read."""


def label_rows(path: Path, takes_any_header: bool, remarks: list[str]) -> Iterator[LabelRow]:
    """With `takes_any_header`, the one column beside the images is the labels, whatever its name.

    What the user should know about the columns is added to `remarks`.
    """
    header: list[str] = []
    with suppress(NoSuchColumns):
        header = read_header(path, _IMAGE)
    names, classes = set(map(plain_header, filter(None, header))), []
    if names & {"rt", "rtms"}:
        raise NoSuchColumns(path, "this is a table of responses, which `howhard import_responses` reads")
    columns: Columns = {}
    if labels := _label_columns(names):
        numeric = [*_CORNERS, *_CORNER_AND_SIDES]
        columns = {"image": _image_headers(path, names), **labels, **_OPTIONAL}
        rows = stream_table(path, columns, list(_OPTIONAL), numeric)
        remarks += _about_columns(path, header, columns)
    elif header and not (len(names) == 2 and takes_any_header):
        classes = _class_columns(path, header)
        columns = {"image": _IMAGE, **_SPLIT, **{f" {name}": [name] for name in classes}}
        rows = stream_table(path, columns, ["split"])
        remarks += _about_columns(path, header, columns)
    else:
        rows = _rows_by_order(path, [name for name in header if plain_header(name) not in map(plain_header, _IMAGE)])
    ticks = [f" {name}" for name in classes] or ["confidence"]
    is_unsure = cache(partial(_minus_one_is_unsure, path, columns, ticks, remarks))
    for row in rows:
        try:
            yield row, _ticked(row, classes, is_unsure) if classes else _objects(row, is_unsure), ""
        except HowhardError as error:
            yield row, [], f"line {row.line}: {str(error).removeprefix(f'{path}, line {row.line}: ').strip()}"


def _label_columns(names: set[str]) -> Columns:
    """The best known one, with those that are numbered after it: label, label 2 and so on."""
    for stem in map(plain_header, _LABEL):
        found = sorted(name for name in names if re.fullmatch(rf"{stem}\d*", name))
        if stem in found or len(found) > 1:
            return {f"label {name}" if at else "label": [name] for at, name in enumerate(found)}
    is_flattened_voc = {"name", "xmin"} <= names and names & set(map(plain_header, _IMAGE)) - {"name"}
    return {"label": ["name"]} if is_flattened_voc else {}


def _image_headers(path: Path, names: set[str]) -> tuple[str, ...]:
    """Where the names are files, an id beside them only numbers the rows."""
    if names & set(map(plain_header, _IMAGE)) == {"id", "name"}:
        first = next(stream_table(path, {"id": ["id"], "name": ["name"]}), None)
        if first and without_suffix(first.cells["name"]) != first.cells["name"]:
            return ("name",)
    return _IMAGE


def _about_columns(path: Path, header: list[str], columns: Columns) -> list[str]:
    spelled = {plain_header(name) or name: name for name in header if name}
    found = {
        column: there[0]
        for column, names in columns.items()
        if (there := [key for name in names if (key := plain_header(name) or name) in spelled])
    }
    box = _box_columns(found)
    used = {name for column, name in found.items() if column in box or column not in _CORNERS | _CORNER_AND_SIDES}
    remarks = []
    if unused := [name for key, name in spelled.items() if key not in used and key != "id"]:
        remarks.append(f"{path}: these columns are not used: {', '.join(unused)}")
    if box and found.get("left") == "x":
        remarks.append(f"{path}: took x and y for a box's top left corner, not its centre")
    if "confidence" in found:
        remarks.append(
            f"{path}: a row whose {spelled[found['confidence']]} is 0 says that its class is not there. A class with "
            "no row is taken to be absent too, so a No question may be wrong if nobody looked for it"
        )
    return remarks


def _rows_by_order(path: Path, other_headers: list[str]) -> Iterator[Row]:
    """Two columns with no header or an unknown one, or RetinaNet's six."""
    with suppress(NoSuchColumns):
        next(stream_table(path, six := {"image": _IMAGE} | _CORNERS | {"label": _LABEL}), None)
        return stream_table(path, six, numeric=list(_CORNERS))
    columns = {"image": _IMAGE, "label": (*_LABEL, *filter(None, other_headers))}
    sample = list(islice(stream_table(path, columns), _SAMPLE_ROWS))
    if sample[1:] and all(re.fullmatch(r"[-+\d.,eE]*", row.cells["label"]) for row in sample[1:]):
        raise NoSuchColumns(path, "its second column holds numbers; if they are classes, give it the header label")
    are_like_files = [bool(re.search(r"[\d./]", row.cells["image"])) for row in sample]
    begins_with_header = len(sample) > 1 and not are_like_files[0] and all(are_like_files[1:])
    return islice(stream_table(path, columns), int(begins_with_header), None)


def _class_columns(path: Path, header: list[str]) -> list[str]:
    """Those that hold only 0 and 1."""
    known = set(map(plain_header, (*_IMAGE, *_SPLIT["split"], *_FLAGS)))
    others = [name for name in header if name and plain_header(name) not in known]
    sample = list(islice(stream_table(path, {"image": _IMAGE} | {f" {name}": [name] for name in others}), _SAMPLE_ROWS))
    classes = [name for name in others if _holds_ticks(sample, f" {name}")]
    if len(classes) < max(2, len(others) / 2):
        raise NoSuchColumns(path, "found no column named label, class or category, and none of 0 and 1 for each class")
    return sorted(classes)


def _holds_ticks(rows: list[Row], column: str) -> bool:
    def is_tick(row: Row) -> bool:
        with suppress(HowhardError):
            return _tick(row, column) is not None
        return False

    filled = [row for row in rows if row.cells[column]]
    return bool(filled) and sum(map(is_tick, filled)) >= len(filled) * 0.6  # a slip must not lose the column


def _tick(row: Row, column: str) -> bool | None:
    text = row.cells[column].lower()
    return True if text == "x" else False if _MINUS_ONE.fullmatch(text) else row.flag(column)


def _minus_one_is_unsure(path: Path, columns: Columns, ticks: list[str], remarks: list[str]) -> bool:
    """It means absent only in a table that has no other way to say so."""
    cells = (row.cells[column] for row in stream_table(path, columns, list(_OPTIONAL)) for column in ticks)
    is_unsure = any(re.fullmatch(r"(0([.,]0*)?|no|n|false)?", cell.lower()) for cell in cells)
    meaning = "unsure, so that class makes no question about that image" if is_unsure else "absent, as there is no 0"
    remarks.append(f"{path}: took -1 to mean {meaning}")
    return is_unsure


def _ticked(row: Row, classes: list[str], is_unsure: Callable[[], bool]) -> list[ObjectRecord]:
    """A class that is unsure is marked difficult, which makes neither question."""
    ticked = [name for name in classes if _tick(row, f" {name}")]
    if any(name.lower() in _NO_CLASS for name in ticked):
        raise HowhardError("it is marked as not labelled")
    unsure = [name for name in classes if _MINUS_ONE.fullmatch(row.cells[f" {name}"]) and is_unsure()]
    return [ObjectRecord(class_name(name), difficult=name in unsure or None) for name in ticked + unsure]


def _objects(row: Row, is_unsure: Callable[[], bool]) -> list[ObjectRecord]:
    flags = [None if _MINUS_ONE.fullmatch(row.cells.get(flag, "-1")) else row.flag(flag) for flag in _FLAGS]
    box = _box(row)
    if _MINUS_ONE.fullmatch(row.cells.get("confidence", "")) and is_unsure():
        flags[_FLAGS.index("difficult")] = True
    elif _says_absent(row):
        return []
    objects = [item for column, cell in row.cells.items() if column.startswith("label") for item in objects_in(cell)]
    if not objects and box:
        raise HowhardError("there is a box with no label")
    if any(_MINUS_ONE.fullmatch(item.category) for item in objects):
        raise HowhardError("its label is -1, which means unsure or not labelled")
    return [ObjectRecord(item.category, item.box or box, *flags) for item in objects]


def _says_absent(row: Row) -> bool:
    """A table may list the classes that were looked for and not found, with a confidence of 0."""
    if "confidence" not in row.cells:
        return False
    with suppress(HowhardError):
        return _tick(row, "confidence") is False
    if re.fullmatch(r"0?[.,][0-4]\d*", row.cells["confidence"]):
        raise HowhardError(f"a confidence of {row.cells['confidence']} leaves its label in doubt")
    return False


def _box_columns(there: Mapping[str, str]) -> Columns:
    return next((each for each in (_CORNERS, _CORNER_AND_SIDES) if each.keys() <= there.keys()), {})


def _box(row: Row) -> Box | None:
    columns = _box_columns(row.cells)
    numbers = [number for column in columns if (number := row.number(column)) is not None]
    if 0 < len(numbers) < 4:
        raise HowhardError("a number of its box is missing")
    if numbers and columns is _CORNER_AND_SIDES:
        numbers[2:] = numbers[0] + numbers[2], numbers[1] + numbers[3]
    return box_between(*numbers) if numbers else None
