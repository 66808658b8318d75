"""LabelMe: a JSON file an image, next to its photo or in a folder of labels."""

import json
import math
import re
from collections import defaultdict
from typing import Any

from annotation.datasets.layout import folder_of, name_of
from annotation.datasets.records import Dataset, Loss, ObjectRecord, box_around, class_name, stated_size
from annotation.datasets.sidecars import Sidecars
from annotation.datasets.tree import Tree
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, beginning, read_text
from howhard.progress import Progress

MAX_BYTES = 200 << 20  # the photo is usually inside
_SIGNS = re.compile(r'\s*\{.*"(shapes"\s*:\s*\[|imageData"\s*:)', re.DOTALL)
_FLAGS = ("truncated", "occluded", "difficult")


def is_labelme(path: str) -> bool:
    return bool(_SIGNS.match(beginning(path)))


def read_labelme(tree: Tree, progress: Progress) -> Dataset | None:
    """None where there is no such file."""
    if not (files := _label_files(tree)):
        return None
    dataset, ticked = Dataset("LabelMe"), set()
    sidecars = Sidecars(dataset, tree, files)
    # To classify, LabelMe ticks flags of the whole image. Beside shapes, they are remarks such as "blurry".
    has_shapes = any('"points"' in beginning(tree.where(file)) for file in files)
    for file, found, expected_at in sidecars.each(progress):
        try:
            content = json.loads(read_text(tree.where(file), MAX_BYTES), strict=False)
            flags = [class_name(name) for name, is_set in (content.get("flags") or {}).items() if is_set]
            objects = _objects(content["shapes"])
            if objects or has_shapes:
                ticked.update(flags)
            else:
                objects = list(map(ObjectRecord, flags))
            size = stated_size(float(content.get("imageWidth") or 0), float(content.get("imageHeight") or 0))
            stated = name_of(str(content.get("imagePath") or "").replace("\\", "/"))
            sidecars.add(file, found, expected_at, stated, objects, size)
        except HowhardError as error:
            line = str(error) if isinstance(error, UnreadableFile) else f"{tree.where(file)}: {error}"
            dataset.pass_over(Loss.LABEL_FILE, line)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            cause = f"the JSON is damaged ({error})" if isinstance(error, json.JSONDecodeError) else ""
            cause = cause or "it is not as LabelMe writes it, with shapes that each have a label and points"
            dataset.pass_over(Loss.LABEL_FILE, f"{tree.where(file)}: {cause}")
    if ticked:
        dataset.warnings.append(f"{tree.root}: flags of whole images are not used: {', '.join(sorted(ticked)[:10])}")
    return sidecars.namer.finish()


def _label_files(tree: Tree) -> list[str]:
    """With those beside them that are named as a photo is, since they may be damaged ones."""
    files = tree.files(".json")
    sure = {file for file in files if is_labelme(tree.where(file))}
    folders = set(map(folder_of, sure))
    return [file for file in files if file in sure or (folder_of(file) in folders and tree.photos_named(file[:-5]))]


def _objects(shapes: list[dict[str, Any]]) -> list[ObjectRecord]:
    """Shapes with one label and one group are the pieces of one object."""
    groups = defaultdict(list)
    for at, shape in enumerate(shapes):
        group = shape.get("group_id")
        name = class_name("" if shape["label"] is None else str(shape["label"]))
        groups[name, at if group is None else str(group)].append(shape)
    objects = []
    for (name, _), pieces in groups.items():
        points = [value for shape in pieces for value in _points(shape)]
        said = pieces[0] | (pieces[0].get("flags") or {})
        flags = (value if isinstance(value := said.get(flag), bool) else None for flag in _FLAGS)
        objects.append(ObjectRecord(name, box_around(points) if points else None, *flags))
    return objects


def _points(shape: dict[str, Any]) -> list[float]:
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if shape.get("shape_type") == "circle":  # its centre, and a point on its edge
        (x, y), radius = points[0], math.dist(*points)
        points = [(max(x - radius, 0), max(y - radius, 0)), (x + radius, y + radius)]
    values = [value for point in points for value in point]
    if not math.isfinite(sum(values)):
        raise ValueError
    return values
