"""COCO's average precision from matches that were made once, with each image counted any number of times.

A bootstrap cannot hand pycocotools its draws, because that drops repeated images. Matching stays within an image, so an
image that is drawn twice is one whose objects and detections weigh 2.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.stats.box_matching import FALSE, IGNORED, OVERLAPS, Matches

_RECALLS = np.linspace(0, 1, 101)


class Curves:
    """The precision-recall curves of each class, among some of the images."""

    def __init__(self, objects: pd.DataFrame, matches: Matches, images: np.ndarray) -> None:
        """`images` are their numbers, in the order of the rows of any weights."""
        place = pd.Index(images)
        counted = objects[~objects["ignored"] & objects["image"].isin(images)]
        of_detections = place.get_indexer(matches.detections["image"])
        rows_of = matches.detections.groupby("category").indices
        self.by_class = {}
        for category, own in counted.groupby("category")["image"]:
            rows = rows_of.get(category, np.empty(0, int))
            rows = rows[of_detections[rows] >= 0]
            self.by_class[category] = _Curve(
                place.get_indexer(own), of_detections[rows], matches.found[rows], len(images)
            )

    def average_precisions(self, weights: np.ndarray, classes: int) -> np.ndarray:
        """By AP or AP50, then by class, then by column of `weights`. NaN where a class has no object."""
        result = np.full((2, classes, weights.shape[1]), np.nan)
        for category, curve in self.by_class.items():
            at_overlaps = curve.average_precision(weights)
            result[:, category] = at_overlaps.mean(axis=0), at_overlaps[0]
        return result


class _Curve:
    """Only the detections that match at some overlap are kept one by one. The rest are summed between them."""

    def __init__(self, objects: np.ndarray, detections: np.ndarray, found: np.ndarray, images: int) -> None:
        """`objects` and `detections` hold the image of each."""
        kept = np.flatnonzero((found != FALSE).any(axis=1))
        self.objects, self.images, self.found = objects, detections[kept], found[kept]
        needed = detections[: kept[-1] + 1 if len(kept) else 0]
        next_kept = np.searchsorted(kept, np.arange(len(needed)))
        self.since_last = sparse.csr_array((np.ones(len(needed)), (next_kept, needed)), (len(kept), images))

    def average_precision(self, weights: np.ndarray) -> np.ndarray:
        objects = weights[self.objects].sum(axis=0)
        so_far, own = np.cumsum(self.since_last @ weights, axis=0), weights[self.images]
        result = np.zeros((OVERLAPS, weights.shape[1]))
        for overlap, found in enumerate(self.found.T):
            hits, ignored = np.flatnonzero(found >= 0), np.flatnonzero(found == IGNORED)
            right, made = np.cumsum(own[hits], axis=0), so_far[hits]
            if (after := hits > ignored[0] if len(ignored) else np.empty(0, bool)).any():
                made[after] -= np.cumsum(own[ignored], axis=0)[np.searchsorted(ignored, hits[after]) - 1]
            precision = _best_from_here(right / np.maximum(made, 1))
            reached = np.diff(_recalls_reached(right / np.maximum(objects, 1)), axis=0, prepend=0)
            result[overlap] = np.einsum("ij,ij->j", precision, reached) / len(_RECALLS)
        return np.where(objects > 0, result, np.nan)


def credit_of_objects(objects: pd.DataFrame, matches: Matches) -> np.ndarray:
    """What each object adds to its class's AP: the precision at which it is found, or 0, averaged over the overlaps.

    The precision is that among all images, so it depends on nothing but the object's own detection.
    """
    credit = np.zeros(len(objects))
    for rows in matches.detections.groupby("category").indices.values():
        for found in matches.found[rows].T:
            counted = found[found != IGNORED]
            hits = np.flatnonzero(counted >= 0)
            credit[counted[hits]] += _best_from_here(np.arange(1, len(hits) + 1) / (hits + 1)) / OVERLAPS
    return credit


def best_confidence(objects: pd.DataFrame, matches: Matches) -> float:
    """The least confidence to accept for the best F1, at an overlap of 0.5, over all classes."""
    counted = matches.found[:, 0] != IGNORED
    steps = pd.Series(matches.found[counted, 0] >= 0).groupby(matches.detections["confidence"].to_numpy()[counted])
    totals = steps.agg(["sum", "size"]).iloc[::-1].cumsum()
    f1 = totals["sum"] / (totals["size"] + (~objects["ignored"]).sum())
    return float(f1.idxmax()) if len(f1) else 0.0


def _best_from_here(precision: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(precision[::-1], axis=0)[::-1]


def _recalls_reached(recall: np.ndarray) -> np.ndarray:
    """How many of the 101. It compares with the very floats of pycocotools, for which 0.35 is short of 35 x 0.01."""
    nearest = (recall * 100 + 1e-9).astype(np.intp)
    return nearest + (recall >= _RECALLS[nearest]).astype(float)
