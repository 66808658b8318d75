"""Edge and colour statistics: a weak measure of clutter that needs no download, and so serves the demo."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
from scipy import ndimage

from predictor.backbones import Layer

_SCALES = (1.0, 2.0, 4.0)
_ORIENTATIONS = 6
_CELL = 16


class Edges:
    def __init__(self, size: int) -> None:
        self.cells = size // _CELL

    def pixels(self, photo: Image.Image) -> np.ndarray:
        return np.asarray(photo.resize((self.cells * _CELL,) * 2, Image.Resampling.BICUBIC))

    def layers(self, pixels: np.ndarray) -> list[Layer]:
        grid = np.array([[self._by_cell(plane) for plane in _planes(photo)] for photo in pixels])
        return [Layer(None, grid.transpose(0, 2, 3, 1))]

    def _by_cell(self, plane: np.ndarray) -> np.ndarray:
        return plane.reshape(self.cells, _CELL, self.cells, _CELL).mean(axis=(1, 3), dtype=np.float32)


def _planes(photo: np.ndarray) -> Iterator[np.ndarray]:
    """One at a time, because holding them all takes as long as making them."""
    red, green, blue = (photo.astype(np.float32) / 255).transpose(2, 0, 1)
    for channel in ((red + green + blue) / 3, red - green, (red + green) / 2 - blue):
        yield channel
        for scale in _SCALES:
            down, across = np.gradient(ndimage.gaussian_filter(channel, scale))
            strength = np.hypot(down, across) * scale
            direction = (np.arctan2(down, across) % np.pi / np.pi * _ORIENTATIONS).astype(np.uint8) % _ORIENTATIONS
            yield from (strength * (direction == one) for one in range(_ORIENTATIONS))
            yield strength > 0.02
