"""Candidate windows, and their features pooled from one feature map an image.

Windows are rows of xmin, ymin, xmax and ymax, as shares of the width and height.
"""

import cv2
import numpy as np
from PIL import Image
from scipy import special

SEARCH_SIDE = 200
WHOLE = np.array([[0, 0, 1, 1]], np.float32)
_NARROWEST = 0.04
_SHARPNESS = 15
_COST_OF_BACKGROUND = 0.4
_LIKENESS_TEMPERATURE = 0.15


def propose(photo: Image.Image, most: int) -> np.ndarray:
    """The whole photo, then the windows of fast selective search (Uijlings et al., IJCV 2013), largest first."""
    small = photo.resize([max(round(side * SEARCH_SIDE / max(photo.size)), 16) for side in photo.size])
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(np.asarray(small)[:, :, ::-1].copy())
    search.switchToSelectiveSearchFast(base_k=75, inc_k=75)
    found = np.unique(search.process(), axis=0)  # OpenCV's own order is random
    windows = np.column_stack([found[:, :2], found[:, :2] + found[:, 2:]]) / (small.size * 2)
    windows = windows[((windows[:, 2:] - windows[:, :2]).min(axis=1) >= _NARROWEST) & (areas(windows) < 1)]
    return np.concatenate([WHOLE, windows[np.argsort(-areas(windows), kind="stable")]], dtype=np.float32)[:most]


def areas(windows: np.ndarray) -> np.ndarray:
    return np.prod((windows[..., 2:] - windows[..., :2]).clip(0), axis=-1)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, with a row for each of `first`."""
    low, high = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    shared = areas(np.concatenate([low, high], axis=2))
    return shared / (areas(first)[:, None] + areas(second) - shared)


def pooled(grid: np.ndarray, windows: np.ndarray, size_preference: float) -> np.ndarray:
    """Each window's mean of `grid`, scaled up with its area.

    This is linear in `grid`, so pooling a map of scores gives the score of the pooled features.
    """
    return _integrals(grid, windows) * areas(windows)[:, None] ** (size_preference - 1)


def tightest(maps: np.ndarray, windows: np.ndarray, threshold: float) -> np.ndarray:
    """For each map of scores, the window that best fits the places above that share of its peak.

    By its mean score, the best window is an object's most typical part. Tversky's overlap also counts what the window
    leaves out.
    """
    peaks = maps.max(axis=(0, 1))
    marked = special.expit(((maps - peaks) / np.abs(peaks).clip(1e-9) + 1 - threshold) * _SHARPNESS)
    either = _COST_OF_BACKGROUND * areas(windows)[:, None] + (1 - _COST_OF_BACKGROUND) * marked.mean(axis=(0, 1))
    return (_integrals(marked, windows) / either).argmax(axis=0)


def smoothed(grid: np.ndarray) -> np.ndarray:
    """Each place, at unit length, becomes a mean of the photo's places like it, so an object's parts score alike."""
    places = grid.reshape(-1, grid.shape[2])
    places = places / np.linalg.norm(places, axis=1, keepdims=True).clip(1e-9)
    return (special.softmax(places @ places.T / _LIKENESS_TEMPERATURE, axis=1) @ places).reshape(grid.shape)


def _integrals(grid: np.ndarray, windows: np.ndarray) -> np.ndarray:
    rows, columns, channels = grid.shape
    down, across = _covered(windows[:, 1::2], rows), _covered(windows[:, ::2], columns)
    by_column = (down @ grid.reshape(rows, -1)).reshape(len(windows), columns, channels)
    return (across[:, None] @ by_column)[:, 0]


def _covered(spans: np.ndarray, cells: int) -> np.ndarray:
    edges = np.linspace(0, 1, cells + 1, dtype=np.float32)
    return (np.minimum(spans[:, 1:], edges[1:]) - np.maximum(spans[:, :1], edges[:-1])).clip(0)
