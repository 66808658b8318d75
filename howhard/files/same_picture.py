"""Whether two pictures are one, by their pixels. A hash cannot tell a copy from a display with one item changed.

Saving again or resizing leaves small errors along every edge. A changed item leaves a large one in one place. So the
worst tile's error is set against that of the picture's other edges. `benchmarks.copies` measures these thresholds.
"""

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

LONGEST_SIDE = 640
_TILE = 8
# For lightness and the two axes of colour, which JPEG keeps less well.
_BLUR = (1, 2, 2)
_LEAST_CONTRAST = np.array([[30], [15], [15]])
_ALWAYS_ALLOWED = np.array([0.08, 0.23, 0.23])
_TIMES_THE_USUAL = 5
_USUAL_AT_MOST = 0.06


def within_limit(picture: Image.Image) -> Image.Image:
    scale = min(1, LONGEST_SIDE / max(picture.size))
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    return picture.resize(size, Image.Resampling.BICUBIC)


def is_same_picture(one: Image.Image, other: Image.Image) -> bool:
    """Both are RGB, and `within_limit`. Size, compression, mirroring and overall brightness do not count."""
    worst, usual = _errors(*_aligned(one, other))
    return bool((worst < _ALWAYS_ALLOWED + _TIMES_THE_USUAL * np.minimum(usual, _USUAL_AT_MOST)).all())


def _aligned(one: Image.Image, other: Image.Image) -> tuple[Image.Image, Image.Image]:
    """At one size, facing one way, and with the darker brightened to match."""
    size = min(one.width, other.width), min(one.height, other.height)
    one, other = (each.resize(size, Image.Resampling.BICUBIC) for each in (one, other))
    x, y = _coarse(one), _coarse(other)
    if x.mean() > y.mean():
        one, other, x, y = other, one, y, x
    if np.vdot(x - x.mean(), y[:, ::-1] - y) > 0:
        other = ImageOps.mirror(other)
        y = _coarse(other)
    curve = _tone_curve(x.ravel(), y.ravel())
    # What the darker one has lost in black cannot count against the other.
    reachable = np.arange(256).clip(curve[0], curve[-1])
    return one.point(curve.tolist() * 3), other.point(reachable.tolist() * 3)


def _coarse(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.reduce(4), np.int32)


def _tone_curve(dark: np.ndarray, bright: np.ndarray) -> np.ndarray:
    """The best of a gain, an offset, a gamma and a line. A free curve could explain away an item of its own colour."""
    levels = np.arange(256.0)
    curves = [levels]
    unclipped = (np.minimum(dark, bright) > 8) & (np.maximum(dark, bright) < 240)
    if unclipped.sum() > 20 and dark.std() > 1:  # two blank pictures have nothing but their brightness
        x, y = dark[unclipped], bright[unclipped]
        gamma = np.median(np.log(y / 255) / np.log(x / 255))
        curves += [levels * np.median(y / x), levels + np.median(y - x), 255 * (levels / 255) ** gamma]
        if x.std() > 8:
            curves.append((levels - x.mean()) * y.std() / x.std() + y.mean())
    tables = (curve.round().clip(0, 255).astype(np.int32) for curve in curves)
    return min(tables, key=lambda table: np.abs(table[dark] - bright).sum())


def _errors(one: Image.Image, other: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """For each channel, as shares of the contrast nearby: the worst tile's error, and the usual one at an edge."""
    errors, contrasts = [], []
    for first, second, blur in zip(one.convert("YCbCr").split(), other.convert("YCbCr").split(), _BLUR, strict=True):
        low, high = _tile_ranges(ImageChops.subtract(first, second, offset=128).filter(ImageFilter.GaussianBlur(blur)))
        errors.append(np.maximum(high - 128, 128 - low).ravel())
        contrasts.append(np.minimum(_contrast(first), _contrast(second)).ravel())
    shares = np.array(errors) / (np.array(contrasts) + _LEAST_CONTRAST)
    strongest = np.max(contrasts, axis=0)
    return shares.max(axis=1), np.quantile(shares[:, strongest >= strongest.max() / 4], 0.75, axis=1)


def _contrast(channel: Image.Image) -> np.ndarray:
    """The range of levels in each tile and its eight neighbours."""
    low, high = _tile_ranges(channel)
    return _nearby_most(high) + _nearby_most(-low)


def _nearby_most(tiles: np.ndarray) -> np.ndarray:
    padded = np.pad(tiles, 1, "edge")
    rows = np.maximum.reduce([padded[:-2], padded[1:-1], padded[2:]])
    return np.maximum.reduce([rows[:, :-2], rows[:, 1:-1], rows[:, 2:]])


def _tile_ranges(channel: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    padded = np.pad(np.asarray(channel), [(0, -channel.height % _TILE), (0, -channel.width % _TILE)], "edge")
    rows, columns = padded.shape[0] // _TILE, padded.shape[1] // _TILE
    tiles = padded.reshape(rows, _TILE, columns, _TILE).transpose(1, 3, 0, 2).reshape(-1, rows, columns)
    return tiles.min(axis=0).astype(int), tiles.max(axis=0).astype(int)
