"""A photo's map of hard regions: smoothed, on one scale for all photos, and drawn over the photo.

static/js/region_map.js paints the same colours in a browser.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageEnhance

_BLUR = 0.09  # of the photo's side
_FULL = 2.5  # SDs of the raw score, were the whole photo like this cell
_MILD, _STRONG = np.array([255, 214, 64]), np.array([255, 32, 96])
_MOST_OPAQUE = 170


def heat_of(regions: np.ndarray, spread: float) -> np.ndarray:
    """From what each cell adds to the raw score, whose SD over photos is `spread`, to values from 0 to 1."""
    down, across = map(_blurring, regions.shape)
    return (down @ regions @ across.T * regions.size / (_FULL * spread)).clip(0, 1)


def draw_map(photo: Image.Image, heat: Sequence[Sequence[float]]) -> Image.Image:
    """An upright photo of any size under its prediction's `heat`. It turns grey, or a red car would pass for a mark."""
    grid = Image.fromarray(np.asarray(heat, np.float32))
    fine = np.asarray(grid.resize(photo.size, Image.Resampling.BICUBIC)).clip(0, 1)[..., None]
    paint = np.dstack([_MILD + (_STRONG - _MILD) * fine, _MOST_OPAQUE * np.minimum(1, 1.4 * fine)])
    grey = ImageEnhance.Color(photo.convert("RGB")).enhance(0.1).convert("RGBA")
    return Image.alpha_composite(grey, Image.fromarray(paint.round().astype(np.uint8))).convert("RGB")


def _blurring(cells: int) -> np.ndarray:
    places = np.arange(cells) / cells
    shares = np.exp(-0.5 * ((places[:, None] - places) / _BLUR) ** 2)
    return shares / shares.sum(axis=1).max()  # beyond the edge lies nothing, or corners would be the hottest
