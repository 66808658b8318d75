"""Predictions in a table: a row for each box, a class or probabilities for each image, or Kaggle's strings."""

import ast
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from analysis.evaluation.outputs import fields as known
from analysis.evaluation.outputs.fields import Fields, fields_among
from analysis.evaluation.outputs.json_files import note_form, note_unread, sides_of
from analysis.evaluation.outputs.records import A_TABLE, Output
from analysis.evaluation.outputs.words import add_unnamed
from howhard.errors import HowhardError
from howhard.files.cells import MISSING, is_number
from howhard.files.tables import NoSuchColumns, Row, plain_header, read_header, stream_table
from howhard.files.text import UnreadableFile

_BEFORE_A_CLASS = re.compile(r"^(probability|proba?|p|score|logit|pred|class|conf)([ _.:]+|(?=\d))", re.IGNORECASE)
_TRUE_CLASS = re.compile(r"true|truth|^gt|target|actual")
_NO_CLASS = {*known.IMAGE, *known.CLASS, *known.CONFIDENCE, "", "id", "index", "unnamed0", "fold", "loss", "correct"}
_SAMPLE_ROWS = 50
IsClass = Callable[[str], bool]


def read_table(path: Path, output: Output, is_class: IsClass, image: str = "") -> None:
    """`image` is the one that the file is named for, if it is one of many."""
    try:
        header = [name for name in read_header(path, (*known.IMAGE, "id", *known.CLASS)) if name]
    except NoSuchColumns:
        return _each(_without_header(path), output, partial(_class, output))
    fields, plain = fields_among(tuple(header), bool(image)), {plain_header(name): name for name in header}
    if not (fields.image or image):
        raise UnreadableFile(path, f"no column names the images; give it a header such as image ({', '.join(header)})")
    note_form(fields, output)

    def rows(numeric: Iterable[str] = (), **columns: str) -> Iterable[Row]:
        wanted = {name: [title] for name, title in {"image": fields.image, **columns}.items() if title}
        for row in stream_table(path, wanted, numeric=list(numeric)):
            yield row if fields.image else Row(path, row.line, {**row.cells, "image": image})

    if "predictionstring" in plain:
        return _each(rows(words=plain["predictionstring"]), output, partial(_string, output, is_class))
    if fields.sides or fields.box:
        sides = {f"box's {side}": side for side in fields.sides}
        found = rows(
            [*sides, "confidence"], box=fields.box, label=fields.category, confidence=fields.confidence, **sides
        )
        return _each(found, output, partial(_box, output, list(sides)))
    names = (name for name in header if name != fields.image)
    others = {f"column {name}": name for name in names if is_class(name) or plain_header(name) not in _NO_CLASS}
    sample = list(islice(rows(**others), _SAMPLE_ROWS))
    # A number where there is any, so that a gap in one row hides no column of probabilities.
    cells = {
        name: max((row.cells[column] for row in sample), key=is_number, default="") for column, name in others.items()
    }
    is_chosen = fields.is_predicted and not is_class(fields.category)
    if not is_chosen and (classes := _columns_of_classes(cells, is_class)):
        output.declared.update(classes.values())
        columns = {f"probability of {category}": name for name, category in classes.items()}
        by_column = dict(zip(columns, classes.values(), strict=True))
        return _each(rows(columns, **columns), output, partial(_probabilities, output, by_column))
    fields = fields._replace(category=fields.category or plain.get("index", ""))  # timm's name for it
    _check_column_of_classes(path, fields, header, {} if is_chosen else cells, is_class)
    note_unread(fields, header, output)
    found = rows(["confidence"], label=fields.category, confidence=fields.confidence)
    return _each(found, output, partial(_class, output))


def _each(rows: Iterable[Row], output: Output, add: Callable[[Row], None]) -> None:
    for row in rows:
        try:
            output.mention(row.cells["image"])
            add(row)
        except UnreadableFile:
            raise
        except HowhardError as error:
            raise row.error(str(error)) from error


def _without_header(path: Path) -> list[Row]:
    with suppress(NoSuchColumns):
        return list(stream_table(path, {"image": known.IMAGE, "label": known.CLASS}))
    raise UnreadableFile(path, f"found no header that says what its columns are; write {A_TABLE}, or image and class")


def _box(output: Output, sides: list[str], row: Row) -> None:
    if all(
        row.cells[column].lower() in MISSING for column in (*(sides or ["box"]), "confidence") if column in row.cells
    ):
        return  # an image with no detections
    box = [row.number(side) for side in sides] or sides_of(_literal(row.cells["box"]), output)
    confidence = row.number("confidence") if "confidence" in row.cells else None
    output.add_box(row.cells["image"], row.cells.get("label"), confidence, box)


def _literal(cell: str) -> Any:
    """A box in one cell, as pandas writes a dict, a list or an array."""
    if cell.startswith("{"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(cell)
    return re.split(r"[,;\s]+", cell.strip("[]() "))


def _string(output: Output, is_class: IsClass, row: Row) -> None:
    words = [] if row.cells["words"].lower() in MISSING else row.cells["words"].split()
    # Contests with one class leave it out. A class is a word or a whole number, and a confidence seldom is.
    has_classes = not all(map(is_number, words)) or (
        len(words) % 6 == 0 and all(word.isdecimal() for word in words[::6])
    )
    width = 6 if has_classes else 5
    if len(words) % width:
        raise HowhardError(
            "this PredictionString is not a class, a confidence and a box for each detection, and its order differs "
            f"between contests; write {A_TABLE}"
        )
    for start in range(0, len(words), width):
        group = words[start : start + width]
        if has_classes and is_class(group[1]) and not is_number(group[1]):
            group[:2] = group[1], group[0]
        add_unnamed(output, row.cells["image"], group[0] if has_classes else "", group[-5:])


def _columns_of_classes(examples: dict[str, str], is_class: IsClass) -> dict[str, str]:
    """The class of each column that holds probabilities. A model may know classes that the labels lack."""
    classes = {
        name: name if is_class(name) else _BEFORE_A_CLASS.sub("", name)
        for name, cell in examples.items()
        if is_class(name) or (is_number(cell) and not _TRUE_CLASS.search(plain_header(name)))
    }
    numbered = {name: category for name, category in classes.items() if category.isdecimal()}
    if len(numbered) > 1:
        # Under pred_1 and pred_2, whole numbers are the top two classes.
        cells = [examples[name] for name in numbered if not name.isdecimal()]
        return {} if all(map(str.isdecimal, cells)) and set(cells) - {"0", "1"} else numbered
    if sum(map(is_class, classes.values())) < 2:
        return {}
    # Among probabilities, a larger number is something else, such as the image's width.
    are_shares = all(_is_share(examples[name]) for name, category in classes.items() if is_class(category))
    return {n: c for n, c in classes.items() if is_class(c) or not are_shares or _is_share(examples[n])}


def _is_share(cell: str) -> bool:
    with suppress(ValueError):
        return 0 <= float(cell.replace(",", ".")) <= 1
    return False


def _check_column_of_classes(
    path: Path, fields: Fields, header: list[str], examples: dict[str, str], is_class: IsClass
) -> None:
    if not fields.category:
        raise UnreadableFile(
            path,
            f"its columns ({', '.join(header[:8])}) hold no boxes, no classes and no probabilities of the labels' "
            f"classes; write {A_TABLE}, or for a classifier image and prediction",
        )
    for name, cell in examples.items():
        if is_class(cell) and not is_number(cell) and not _TRUE_CLASS.search(plain_header(name)):
            cause = f"both {fields.category} and {name} hold classes; name the model's column prediction"
            raise UnreadableFile(path, cause)
    if sum(plain_header(name) in known.SIDE_NAMES for name in header) > 2:
        raise UnreadableFile(path, f"its columns ({', '.join(header[:10])}) are not a whole box; write {A_TABLE}")


def _probabilities(output: Output, classes: dict[str, str], row: Row) -> None:
    values = {category: value for column, category in classes.items() if (value := row.number(column)) is not None}
    if len(values) < len(classes):
        raise HowhardError(f"it has no number for {next(name for name in classes.values() if name not in values)}")
    best = max(values, key=values.__getitem__)
    output.add_class(row.cells["image"], best, values[best])


def _class(output: Output, row: Row) -> None:
    confidence = row.number("confidence") if "confidence" in row.cells else None
    output.add_class(row.cells["image"], row.cells["label"], confidence)
