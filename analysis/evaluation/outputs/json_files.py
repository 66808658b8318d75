"""Predictions in JSON or JSON Lines: a list of them, a record for each image, or a mapping from images."""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from analysis.evaluation.outputs.fields import IMAGE, PERHAPS_IMAGE, Fields, fields_among
from analysis.evaluation.outputs.records import A_TABLE, Output, as_number, as_text
from howhard.errors import HowhardError
from howhard.files.tables import plain_header
from howhard.files.text import UnreadableFile, read_text

MAX_BYTES = 1 << 30
_LISTS = ("predictions", "detections", "objects", "instances", "predinstances", "results", "annotations", "preds")
_PROBABILITIES = ("probabilities", "probs", "predscores", "scores", "logits")
_BOXES = ("bboxes", "boxes", "predboxes", "xyxy", "detectionboxes")
_SCORES = ("scores", "confidences", "confidence", "conf", "predscores", "detectionscores")
_CLASSES = (
    *("classnames", "textlabels", "labelnames", "labels", "classes", "predclasses", "detectionclasses", "classids"),
    *("classid", "cls"),
)
_IMAGES = {*IMAGE, *PERHAPS_IMAGE}
_LAYOUT_OF = {"bboxes": "xyxy", "xyxy": "xyxy", "predboxes": "xyxy", "detectionboxes": "yxyx"}


class _Lists(NamedTuple):
    """The keys of a record that hold many of something. Each may be empty."""

    inner: str
    probabilities: str
    boxes: str
    scores: str
    classes: str


def read_json(path: Path, output: Output, image: str = "") -> None:
    """`image` is the one that the file is named for, if it is one of many."""
    content = _parse(path)
    try:
        _walk(_with_own_names(content), image, output)
    except RecursionError as error:
        raise UnreadableFile(path, "the JSON is nested too deeply") from error
    except HowhardError as error:
        raise UnreadableFile(path, f"prediction {len(output.images) + 1:,}: " * (not image) + str(error)) from error


def sides_of(box: Any, output: Output) -> list[Any]:
    """Of a box that is a list, or that names its numbers."""
    if isinstance(box, list):
        return box
    if not isinstance(box, dict) or not (fields := fields_among(tuple(map(str, box)))).sides:
        raise HowhardError(f"its box {str(box)[:60]} is not four numbers")
    output.layout = fields.layout
    return [box[side] for side in fields.sides]


def note_form(fields: Fields, output: Output) -> None:
    output.layout, output.numbering, output.is_coco = fields.layout, fields.numbering, fields.is_coco
    output.names_files |= fields.names_files


def note_unread(fields: Fields, names: Iterable[str], output: Output) -> None:
    if not fields.is_predicted:
        output.may_be_true, read = True, {fields.category, fields.confidence}
        output.unread.update(name for name in names if name not in read and plain_header(name) not in _IMAGES)


def _parse(path: Path) -> Any:
    text = read_text(path, MAX_BYTES)
    try:
        try:
            return json.loads(text, strict=False) if text.strip() else []
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
        return [_parse_line(path, at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    except json.JSONDecodeError as error:
        raise UnreadableFile(path, f"the JSON is damaged ({error.msg.lower()})", error.lineno) from error
    except RecursionError as error:
        raise UnreadableFile(path, "the JSON is nested too deeply") from error


def _parse_line(path: Path, number: int, line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        raise UnreadableFile(path, f"the JSON is damaged ({error.msg.lower()})", number) from error


def _with_own_names(content: Any) -> Any:
    """A whole COCO file with scores has ids of its own, which need not be those of the labels."""
    tables = [content.get(key) for key in ("images", "categories", "annotations")] if isinstance(content, dict) else []
    if not tables or not all(isinstance(rows, list) and all(isinstance(row, dict) for row in rows) for rows in tables):
        return content
    files = {as_text(row.get("id")): row.get("file_name", row.get("id")) for row in content["images"]}
    names = {as_text(row.get("id")): row.get("name") for row in content["categories"]}
    return [{"file_name": name, "detections": []} for name in files.values()] + [
        row | {"file_name": files.get(as_text(row.get("image_id"))), "name": names.get(as_text(row.get("category_id")))}
        for row in content["annotations"]
    ]


def _walk(node: Any, image: Any, output: Output) -> None:
    if isinstance(node, dict):
        _record(node, image, output)
    elif image == "" and not isinstance(node, list):
        raise HowhardError(f"{str(node)[:40]!r} has no image's name beside it; write {A_TABLE}")
    elif node and isinstance(node, list) and all(isinstance(value, int | float) for value in node) and image != "":
        _probabilities(dict(enumerate(node)), image, output)
    elif isinstance(node, list):
        if image != "":
            output.mention(image)
        for item in node:
            if isinstance(item, list) and item and not isinstance(item[0], dict | list):
                raise HowhardError(f"it is a bare list, which does not say what each value is; write {A_TABLE}")
            _walk(item, image, output)
    elif node is not None:
        output.add_class(image, node)


def _record(record: dict[str, Any], image: Any, output: Output) -> None:
    keys = tuple(record)
    fields, lists = fields_among(keys, image != ""), _lists_among(keys)
    if fields.image and isinstance(record[fields.image], str | int | float):  # Roboflow's `image` is its size
        image = record[fields.image]
        output.names_files |= fields.names_files
    category = record.get(fields.category) if fields.category else None
    confidence = record[fields.confidence] if fields.confidence else None
    if lists.boxes and isinstance(record[lists.boxes], list) and not _is_one_box(record[lists.boxes]):
        _columns(record, lists, image, output)
    elif fields.box or fields.sides:
        note_form(fields, output)
        box = [record[side] for side in fields.sides] or sides_of(record[fields.box], output)
        output.add_box(image, category, confidence, box)
    elif lists.inner and isinstance(record[lists.inner], list | dict):
        _walk(record[lists.inner], image, output)
    elif lists.probabilities and plain_header(fields.category) in ("", "label", "class") and image != "":
        _scores(record, lists, image, output)  # a plain `label` beside them is the true one
    elif isinstance(category, list | dict):
        _walk(category, image, output)
    elif "segmentation" in record or "keypoints" in record:
        raise HowhardError("it has a mask or keypoints and no bbox, and howhard evaluates boxes")
    elif category is not None:
        note_unread(fields, keys, output)
        output.add_class(image, category, confidence)
    elif image == "":
        for name, inner in record.items():
            _walk(inner, name, output)
    elif record and not fields.image and all(isinstance(value, int | float) for value in record.values()):
        _probabilities(record, image, output)
    else:
        raise HowhardError(f"found no class or box among its keys ({', '.join(keys[:8])}); write {A_TABLE}")


def _is_one_box(values: list[Any]) -> bool:
    return bool(values) and not isinstance(values[0], list | dict)


def _columns(record: dict[str, Any], lists: _Lists, image: Any, output: Output) -> None:
    """A list each of boxes, scores and classes, as MMDetection, torchvision and Transformers give them."""
    output.mention(image)
    boxes = record[lists.boxes]
    if boxes and isinstance(boxes[0], dict) and not lists.scores:
        return _walk(boxes, image, output)
    scores, classes = (record[key] if key else [None] * len(boxes) for key in (lists.scores, lists.classes))
    if not all(isinstance(values, list) and len(values) == len(boxes) for values in (scores, classes)):
        raise HowhardError(f"it has {len(boxes)} boxes, and not as many scores and classes")
    output.layout = _LAYOUT_OF.get(plain_header(lists.boxes), "")
    output.numbering = "from-0" if plain_header(lists.boxes) in ("bboxes", "predboxes") else ""
    for box, score, category in zip(boxes, scores, classes, strict=True):
        output.add_box(image, category, score, sides_of(box, output))
    return None


def _scores(record: dict[str, Any], lists: _Lists, image: Any, output: Output) -> None:
    scores, classes = record[lists.probabilities], record[lists.classes] if lists.classes else None
    if isinstance(scores, list) and isinstance(classes, list) and len(scores) == len(classes):
        scores = dict(zip(map(str, classes), scores, strict=True))
    _walk(scores, image, output)


def _probabilities(by_class: dict[Any, Any], image: Any, output: Output) -> None:
    output.declared.update(map(str, by_class))
    best = max(by_class, key=lambda name: as_number(by_class[name], "probabilities"))
    output.add_class(image, best, by_class[best])


@lru_cache(maxsize=256)
def _lists_among(keys: tuple[str, ...]) -> _Lists:
    written = {plain_header(key): key for key in keys}
    kinds = (_LISTS, _PROBABILITIES, _BOXES, _SCORES, _CLASSES)
    return _Lists(*(next((written[name] for name in names if name in written), "") for names in kinds))
