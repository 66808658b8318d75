"""The box of a COCO annotation: its bbox, or else the one round its mask."""

import math
from collections.abc import Iterator
from typing import Any

from annotation.datasets.records import Box, box_around, box_between


def box_of(item: dict[str, Any]) -> Box | None:
    values, box = numbers(item.get("bbox")), None
    if len(values) in (4, 5) and any(values):  # a fifth is an angle
        box = box_between(values[0], values[1], values[0] + values[2], values[1] + values[3])
        if values[2] and values[3]:
            return box
    return _around_mask(item.get("segmentation")) or box


def is_empty(item: dict[str, Any]) -> bool:
    """Whether it has a bbox that says nothing, and neither a mask nor keypoints."""
    if "bbox" not in item or (item["bbox"] and set(numbers(item["bbox"])) != {0}):
        return False
    mask = item.get("segmentation")
    has_mask = mask.get("counts") if isinstance(mask, dict) else _around_mask(mask)
    return not has_mask and not any(numbers(item.get("keypoints")))


def may_be_shares(box: Box) -> bool:
    return max(box) <= 1.5 and 0 < box[2] - box[0] <= 1.01 and 0 < box[3] - box[1] <= 1.01


def numbers(values: Any) -> list[float]:
    """Empty unless all are numbers."""
    try:
        found = list(map(float, values)) if isinstance(values, list) else []
    except (TypeError, ValueError, OverflowError):
        return []
    return found if math.isfinite(sum(found)) else []


def _around_mask(mask: Any) -> Box | None:
    if isinstance(mask, dict):
        return _around_runs(mask)
    points = numbers(mask) or [at for polygon in mask for at in numbers(polygon)] if isinstance(mask, list) else []
    return box_around(points) if any(points) and len(points) % 2 == 0 else None


def _around_runs(mask: dict[str, Any]) -> Box | None:
    """Runs of background and of object take turns, down each column from the left."""
    size, counts = numbers(mask.get("size")), mask.get("counts")
    if len(size) != 2 or (height := size[0]) < 1:
        return None
    points: list[float] = []
    at = 0.0
    for index, run in enumerate(_unpacked(counts) if isinstance(counts, str) else numbers(counts)):
        if index % 2 and run > 0:
            (left, top), (right, bottom) = divmod(at, height), divmod(at + run - 1, height)
            points += [left, top, right + 1, bottom + 1] if left == right else [left, 0, right + 1, height]
        at += run
    return box_around(points) if points and at == height * size[1] else None


def _unpacked(text: str) -> Iterator[int]:
    """Five bits a character, with a sign. From the fourth on, a run is its difference from the last of its kind."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value |= (code & 0x1F) << shift
        shift += 5
        if shift > 60:
            return
        if not code & 0x20:
            value -= (1 << shift) if code & 0x10 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            yield runs[-1]
            value = shift = 0
