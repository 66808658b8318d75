"""The objects of a PASCAL VOC annotation, in the variations that tools and data sets have made of it."""

import math
import re
from collections import Counter
from xml.etree.ElementTree import Element

from annotation.datasets.records import Box, ObjectRecord, box_around, box_between, class_name
from howhard.errors import HowhardError

_FLAG_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_FLAGS = ("truncated", "occluded", "difficult")
_SIDES = ("xmin", "ymin", "xmax", "ymax")
_NAMES = ("name", "possibleresult/name", "label", "class")
_SHAPES = ("bndbox", "robndbox", "polygon", "points", "bbox", "box")
_NOT_THE_OBJECT = ("part", "parts", "object")


def objects_of(root: Element, remarks: Counter[str]) -> list[ObjectRecord]:
    """Tags are in lower case. What is left out or incomplete is counted in `remarks`."""
    nodes, objects = list(root.iter("object")), []
    _refuse_strays(root, nodes)
    for at, node in enumerate(nodes, 1):
        try:
            if _flag(node, "deleted"):  # LabelMe's web tool keeps them
                remarks["objects marked as deleted are left out"] += 1
            else:
                objects += _objects(node)
        except HowhardError as error:
            raise HowhardError(f"object {at}: {error}") from error
    if unboxed := sum(item.box is None for item in objects):
        remarks["objects with no box or polygon are kept with none"] += unboxed
    return objects


def number(node: Element, tag: str) -> float:
    text = (node.findtext(tag) or node.get(tag) or "").strip()
    try:
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise HowhardError(f"{node.tag}/{tag} is {text!r}, which is not a number")


def _refuse_strays(root: Element, nodes: list[Element]) -> None:
    """Objects under another tag would leave a photo that seems to hold nothing."""
    known = {inner for node in (*nodes, *root.iterfind("owner"), *root.iterfind("source")) for inner in node.iter()}
    signs = (*_SHAPES, "xmin", *(() if nodes else _NAMES))
    for node in root.iter():
        if node.tag in signs and node not in known and (len(node) or node.attrib or (node.text or "").strip()):
            raise HowhardError(f"it has a <{node.tag}> outside any <object>, so its objects cannot be read")


def _objects(node: Element) -> list[ObjectRecord]:
    """One for each box. A person's parts have names and boxes of their own, which are not the person's."""
    written = next(filter(None, map(node.findall, _NAMES)), [])
    names = [class_name(each.text or "") for each in written] or [class_name(node.get("name", ""))]
    children = [*node, *(inner for child in node if child.tag not in (*_NOT_THE_OBJECT, *_SHAPES) for inner in child)]
    by_kind = ([child for child in children if child.tag == tag and _is_filled(child)] for tag in _SHAPES)
    shapes = next(filter(None, by_kind), [])
    boxes: list[Box | None] = list(map(_box, shapes)) or [None]
    if len(set(names)) == 1:
        names = names[:1] * len(boxes)
    if len(names) != len(boxes):
        raise HowhardError(f"it has {len(names)} names and {len(shapes)} boxes")
    flags = [_flag(node, tag) for tag in _FLAGS]
    return [ObjectRecord(name, box, *flags) for name, box in zip(names, boxes, strict=True)]


def _is_filled(node: Element) -> bool:
    return bool(node.attrib or "".join(node.itertext()).strip())


def _box(shape: Element) -> Box:
    tags = {child.tag for child in shape} | shape.attrib.keys()
    if "cx" in tags:  # roLabelImg turns a box about its centre, in radians
        x, y, width, height, turn = (number(shape, tag) for tag in ("cx", "cy", "w", "h", "angle"))
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        across, down = (width * cos + height * sin) / 2, (width * sin + height * cos) / 2
        return max(x - across, 0), max(y - down, 0), x + across, y + down
    if "xmin" not in tags and (points := _points(shape)):
        return box_around(points)
    return box_between(*(number(shape, side) for side in _SIDES))


def _points(shape: Element) -> list[float]:
    """From x1 and y1 and so on, from points that have an x and a y, or from points that read "x,y"."""
    points = []
    for child in shape:
        if re.fullmatch(r"x(\d+|_\w+)", child.tag):
            points += [number(shape, child.tag), number(shape, f"y{child.tag[1:]}")]
        elif child.find("x") is not None or "x" in child.attrib:
            points += [number(child, "x"), number(child, "y")]
        elif child.tag in ("point", "pt"):
            pair = Element(child.tag, dict(zip("xy", (child.text or "").split(",", 1), strict=False)))
            points += [number(pair, "x"), number(pair, "y")]
    return points


def _flag(node: Element, tag: str) -> bool | None:
    text = (node.findtext(tag) or "").strip().lower().removesuffix(".0")
    if text in ("", "unspecified"):
        return None
    if text not in _FLAG_WORDS:
        raise HowhardError(f"{tag} is {text!r}, not 0 or 1")
    return _FLAG_WORDS[text]
