"""Edges, segments and object windows, from RGB bytes.

The paper's edge detector (structured forests) and its objectness measure (Alexe et al.) need trained models that no
package ships. Canny's thinned colour gradient stands in for the first, and Edge Boxes (Zitnick and Dollár, 2014) on
those edges for the second. The segmenter is the paper's own: Felzenszwalb and Huttenlocher, 2004.
"""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

SEGMENT_SIDE = 500  # VOC's longest side. The segmenter's settings are in pixels, and suit that size.
EDGE_SIDE = 256
SIGMA, K, MIN_SEGMENT = 0.5, 500, 20
WINDOWS = 1000
_FULL_STRENGTH = 15.0  # CIELAB units a pixel
_MIN_WINDOW_SHARE = 0.01
_WINDOW_OVERLAP = 0.5  # of neighbours in the search, which takes a quarter of the time that the usual 0.65 does


class Edges(NamedTuple):
    strength: np.ndarray
    """From 0 to 1, on lines one pixel wide."""
    orientation: np.ndarray
    """Of the normal, from 0 to pi."""


class Windows(NamedTuple):
    """Best first."""

    boxes: np.ndarray
    """Left, top, width and height."""
    scores: np.ndarray


def pixels_within(photo: Image.Image, longest_side: int) -> np.ndarray:
    smaller = photo.copy()
    smaller.thumbnail((longest_side, longest_side), Image.Resampling.BICUBIC)
    return np.asarray(smaller)


def find_edges(pixels: np.ndarray) -> Edges:
    lab = cv2.GaussianBlur(cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), (0, 0), 1.0)
    across, down = (cv2.Sobel(lab, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    steepest = (across**2 + down**2).argmax(axis=2, keepdims=True)
    across, down = (np.take_along_axis(slope, steepest, axis=2)[..., 0] for slope in (across, down))
    # Canny takes whole numbers. Its thresholds are next to nothing, so that it only thins.
    ridges = cv2.Canny((100 * across).astype(np.int16), (100 * down).astype(np.int16), 10, 10, L2gradient=True) > 0
    strength = np.minimum(np.hypot(across, down) / _FULL_STRENGTH, 1) * ridges
    return Edges(strength.astype(np.float32), (np.arctan2(down, across) % np.pi).astype(np.float32))


def find_segments(pixels: np.ndarray) -> np.ndarray:
    """Each pixel's segment, numbered from 0."""
    return cv2.ximgproc.segmentation.createGraphSegmentation(SIGMA, K, MIN_SEGMENT).processImage(pixels)


def find_windows(edges: Edges) -> Windows:
    """A window scores high when it holds whole contours."""
    least = max(_MIN_WINDOW_SHARE * edges.strength.size, 64)
    finder = cv2.ximgproc.createEdgeBoxes(alpha=_WINDOW_OVERLAP, maxBoxes=WINDOWS, minBoxArea=least)
    boxes, scores = finder.getBoundingBoxes(edges.strength, edges.orientation)
    if not len(boxes):
        return Windows(np.empty((0, 4), int), np.empty(0))
    return Windows(np.reshape(boxes, (-1, 4)), np.ravel(scores))
