"""Which numbers of a detection are what. Each way to read them is held against the labels' boxes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from pycocotools.mask import iou

from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.records import A_TABLE, LAYOUTS, Output
from analysis.stats.box_matching import BOX
from howhard.errors import HowhardError

_SAMPLE_IMAGES = 1000
_NO_FIT = 0.02
_LARGEST_SHARE = 2


class Reading(NamedTuple):
    layout: str
    is_confidence_last: bool
    are_shares: bool
    boxes: np.ndarray
    """As `BOX`, in the labels' frames."""
    confidences: np.ndarray
    overlaps: np.ndarray
    """For each object of a sample of images: its best IoU with a confident detection of any class, or 0 below 0.5."""
    met: np.ndarray
    """Rows of an object's class and the most confident detection on it."""

    @property
    def fit(self) -> float:
        return float(self.overlaps.mean()) if len(self.overlaps) else 0.0

    def surely_beats(self, other: "Reading") -> bool:
        gains = self.overlaps - other.overlaps
        return self.fit > 1.1 * other.fit and gains.sum() > 2 * np.sqrt((gains**2).sum())


def read_boxes(output: Output, truth: Truth, images: np.ndarray, asked: str = "") -> tuple[Reading, str]:
    """The right reading, and a note on it. `images` has each detection's, or -1. `asked` is one of `LAYOUTS`."""
    numbers = np.column_stack([output.confidences, np.reshape(output.boxes, (-1, 4))])
    sample = _sample(truth, images)
    readings = [
        _reading(numbers, is_last, layout, truth, images, sample)
        for is_last in _places_of_confidence(output, numbers)
        for layout in ([asked] if asked else LAYOUTS)
    ]
    best, *others = sorted(readings, key=lambda reading: (-reading.fit, not reading.is_confidence_last))
    usual = next((reading for reading in readings if _is_usual(reading, output)), None)
    _check_frames(output, truth, images, usual or best)
    if asked:
        return best, ""
    if usual and output.is_coco and usual.are_shares:
        raise HowhardError(
            f"{output.path}: its bbox runs from 0 to 1, and COCO's is in pixels; if these are shares of the image's "
            f"sides, add --boxes {best.layout} for {LAYOUTS[best.layout]}"
        )
    chosen = usual if usual and not best.surely_beats(usual) and usual.fit >= min(_NO_FIT, best.fit) else best
    # Before the layout is blamed, since boxes that are too large also fit better as corners.
    for reading in [usual, chosen] if usual and usual is not chosen else [chosen]:
        if any(resized.surely_beats(chosen) for resized in _as_if_resized(reading, truth, images, sample)):
            raise HowhardError(
                f"{output.path}: its boxes seem to be in the pixels of resized images, as they fit the labels better "
                "once they are scaled; write them in the pixels of the original photos"
            )
    if usual and not output.confidence_may_be_last and (best.surely_beats(usual) or usual.fit < _NO_FIT < best.fit / 5):
        seem = "bbox seems" if output.is_coco else "its boxes seem"
        raise HowhardError(
            f"{output.path}: {_off_the_image(truth, images, usual)}{seem} to hold {LAYOUTS[best.layout]}, "
            f"not {LAYOUTS[usual.layout]}; mend the file, or add --boxes {best.layout}"
        )
    if chosen.fit < _NO_FIT and len(chosen.overlaps):
        raise HowhardError(
            f"{output.path}: {_off_the_image(truth, images, chosen)}next to none of its boxes lies on a labelled "
            "object. They may be of other images, or in the pixels of resized ones; if the model is that poor, confirm "
            f"their form with --boxes {chosen.layout}"
        )
    if chosen is not usual and not all(best.surely_beats(other) or best.fit > 1.3 * other.fit for other in others):
        raise HowhardError(
            f"{output.path}: its boxes may hold {LAYOUTS[best.layout]} or {LAYOUTS[others[0].layout]}; say which with "
            f"--boxes {best.layout} or --boxes {others[0].layout}, or write {A_TABLE}"
        )
    return chosen, _note(output, chosen, is_usual=chosen is usual)


def _places_of_confidence(output: Output, numbers: np.ndarray) -> list[bool]:
    """Whether it is last: the answers that may be true."""
    if not output.confidence_may_be_last:
        return [False]
    fitting = [is_last for is_last, at in ((False, 0), (True, 4)) if np.abs(numbers[:, at]).max() <= 1]
    return fitting or [False, True]


def _is_usual(reading: Reading, output: Output) -> bool:
    if output.confidence_may_be_last:  # only YOLO's lines have a usual order
        is_yolo = reading.is_confidence_last and reading.are_shares and reading.layout == "cxcywh"
        return is_yolo and output.numbering == "from-0"
    return reading.layout == output.layout


def _sample(truth: Truth, images: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For some images: the boxes and classes of their objects, and their detections."""
    objects = truth.objects[~truth.objects["crowd"]].dropna()
    boxes, classes = objects[BOX].to_numpy(), objects["category"].to_numpy()
    detections = pd.Series(images).groupby(images).indices
    both = [
        (rows, detections[image]) for image, rows in objects.groupby("image").indices.items() if image in detections
    ]
    return [(boxes[rows], classes[rows], own) for rows, own in both[:: len(both) // _SAMPLE_IMAGES + 1]]


def _reading(
    numbers: np.ndarray, is_last: bool, layout: str, truth: Truth, images: np.ndarray, sample: list[tuple]
) -> Reading:
    confidences, values = (numbers[:, 4], numbers[:, :4]) if is_last else (numbers[:, 0], numbers[:, 1:])
    first, second = (values[:, 1::-1], values[:, :1:-1]) if layout == "yxyx" else (values[:, :2], values[:, 2:])
    sizes = second if layout.endswith("wh") else second - first
    boxes = np.hstack([first - sizes / 2 if layout == "cxcywh" else first, sizes])
    if are_shares := bool(np.abs(values).max() <= _LARGEST_SHARE):
        boxes *= np.tile(truth.frames[images], 2)
    overlaps, met = [np.empty(0)], [np.empty((0, 2), int)]
    for objects, classes, own in sample:
        # Among a hundred detections, some lie on any object by chance.
        confident = own[np.argsort(-confidences[own], kind="stable")[: 2 * len(objects) + 2]]
        table = np.nan_to_num(iou(boxes[confident], objects, [0] * len(objects)))
        table[table < 0.5] = 0
        overlaps.append(table.max(axis=0))
        met.append(np.column_stack([classes, confident[(table > 0).argmax(axis=0)]])[overlaps[-1] > 0])
    return Reading(layout, is_last, are_shares, boxes, confidences, np.concatenate(overlaps), np.concatenate(met))


def _as_if_resized(reading: Reading, truth: Truth, images: np.ndarray, sample: list[tuple]) -> Iterator[Reading]:
    """As if each image had been stretched to the size that the boxes fill, or scaled until its longer side had it.

    Or as if all had been scaled alike, by as much as the boxes reach further than the objects.
    """
    if reading.are_shares or not sample:
        return
    ends = reading.boxes[:, :2] + reading.boxes[:, 2:]
    filled = ends.max(axis=0).clip(1)
    reaches = [
        objects.sum() / max(ends[own[np.argsort(-reading.confidences[own])[: len(objects)]]].sum(), 1)
        for objects, _, own in sample
    ]
    frames = truth.frames[images]
    longer = np.tile(frames.max(axis=1, keepdims=True), 2)
    for scale in (frames / filled, longer / filled.max(), np.full(2, np.median(reaches))):
        numbers = np.column_stack([reading.confidences, reading.boxes * np.tile(scale, 2)])
        yield _reading(numbers, False, "xywh", truth, images, sample)


def _check_frames(output: Output, truth: Truth, images: np.ndarray, reading: Reading) -> None:
    known = images[images >= 0]
    widths = truth.frames[known, 0]
    if (lacking := known[np.isnan(widths) if reading.are_shares else widths == 1]).size:
        theirs, ours = ("from 0 to 1", "in pixels") if reading.are_shares else ("in pixels", "from 0 to 1")
        raise HowhardError(
            f"{output.path}: its boxes are {theirs} and the labels' {ours}, and the size of "
            f"{truth.records[lacking[0]].name} is not known, as its photo is absent or damaged; give the photos' "
            "folder with --images"
        )


def _off_the_image(truth: Truth, images: np.ndarray, reading: Reading) -> str:
    ends = reading.boxes[:, :2] + reading.boxes[:, 2:]
    off, count = ((ends > truth.frames[images] * 1.01).any(axis=1) & (images >= 0)).sum(), (images >= 0).sum()
    return f"{'all' if off == count else f'{off:,} of'} {count:,} boxes run off their image: " * bool(off > count / 10)


def _note(output: Output, reading: Reading, is_usual: bool) -> str:
    shares = ", as shares of the image's sides" * reading.are_shares
    if is_usual:
        return "took its boxes from 0 to 1 for shares of the image's sides" * (bool(shares) and bool(output.layout))
    place = f", with the confidence {'after' if reading.is_confidence_last else 'before'} them"
    return (
        f"took its boxes to hold {LAYOUTS[reading.layout]}{shares}{place * output.confidence_may_be_last}, "
        "which fits the labels best"
    )
