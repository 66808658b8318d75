"""Which detection finds which object, as pycocotools decides it.

`objects` has the columns `image` and `category` (both numbered from 0), `crowd`, `ignored`, and those of `BOX`.
`detections` has `image`, `category`, `confidence`, and those of `BOX`. An object is known by its position.
"""

import io
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from howhard.progress import Progress, silent

BOX = ["left", "top", "width", "height"]
MAX_DETECTIONS = 100
"""Of one class in one image, as in COCO's AP."""
OVERLAPS = 10
"""IoU of 0.50, 0.55 and so on to 0.95."""
FALSE, IGNORED = -1, -2
_PAIRS_AT_ONCE = 2000


class Matches(NamedTuple):
    detections: pd.DataFrame
    """By class, and then in the order in which AP counts them: the most confident first."""
    found: np.ndarray
    """For each of them and each overlap: the object that it finds, or `FALSE`, or `IGNORED`."""
    left_out: int
    """Detections past `MAX_DETECTIONS`."""


def match_boxes(objects: pd.DataFrame, detections: pd.DataFrame, progress: Progress = silent) -> Matches:
    order = np.lexsort((detections["image"], -detections["confidence"], detections["category"]))
    ordered = detections.iloc[order]
    kept = ordered[ordered.groupby(["image", "category"]).cumcount() < MAX_DETECTIONS].reset_index(drop=True)
    of_objects, of_detections = (rows.groupby(["image", "category"]).indices for rows in (objects, kept))
    # A detection of a class that its image lacks is false without being matched, and most are.
    pairs = [(rows, of_detections[key]) for key, rows in of_objects.items() if key in of_detections]
    found = np.full((len(kept), OVERLAPS), FALSE, np.int32)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        progress("Matching boxes", start, len(pairs))
        for each in _evaluate(objects, kept, pairs[start : start + _PAIRS_AT_ONCE]):
            found[np.array(each["dtIds"]) - 1] = np.where(each["dtIgnore"], IGNORED, each["dtMatches"] - 1).T
    return Matches(kept, found, len(detections) - len(kept))


def _evaluate(objects: pd.DataFrame, detections: pd.DataFrame, pairs: list[tuple[Any, Any]]) -> list[dict[str, Any]]:
    """Each pair of an image and a class goes in as an image of its own."""
    # pycocotools overwrites `ignore`, but it does ignore an object whose area is out of range.
    truths = [
        entry | {"area": -1 if row["ignored"] else 1, "iscrowd": int(row["crowd"])}
        for entry, row in _entries(objects, [rows for rows, _ in pairs], ["ignored", "crowd"])
    ]
    results = [
        entry | {"area": 1, "score": row["confidence"]}
        for entry, row in _entries(detections, [rows for _, rows in pairs], ["confidence"])
    ]
    with redirect_stdout(io.StringIO()):
        evaluation = COCOeval(_as_coco(truths, len(pairs)), _as_coco(results, len(pairs)), "bbox")
        evaluation.params.areaRng = [[0, 2]]
        evaluation.evaluate()
    return evaluation.evalImgs


def _entries(table: pd.DataFrame, groups: list[np.ndarray], columns: list[str]) -> Iterator[tuple[dict, dict]]:
    """Ids count from 1, since pycocotools takes a match with the id 0 for none."""
    places = np.concatenate(groups)
    images = np.repeat(np.arange(len(groups)), [len(group) for group in groups]).tolist()
    rows = table.iloc[places]
    boxes, rest = rows[BOX].to_numpy(float).tolist(), rows[columns].to_dict("records")
    for place, image, box, row in zip(places.tolist(), images, boxes, rest, strict=True):
        yield {"id": place + 1, "image_id": image, "category_id": 1, "bbox": box}, row


def _as_coco(annotations: list[dict], images: int) -> COCO:
    coco = COCO()
    coco.dataset = {"images": [{"id": at} for at in range(images)], "categories": [{"id": 1}]}
    coco.dataset["annotations"] = annotations
    coco.createIndex()
    return coco
