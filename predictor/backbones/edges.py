"""Edge and colour statistics: a weak measure of clutter that needs no download, and so serves the demo."""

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
        grid = np.stack([self._describe(photo.astype(np.float32) / 255) for photo in pixels])
        return [Layer(None, grid)]

    def _describe(self, photo: np.ndarray) -> np.ndarray:
        red, green, blue = photo.transpose(2, 0, 1)
        planes = []
        for channel in ((red + green + blue) / 3, red - green, (red + green) / 2 - blue):
            planes.append(channel)
            for scale in _SCALES:
                down, across = np.gradient(ndimage.gaussian_filter(channel, scale))
                strength = np.hypot(down, across) * scale
                direction = (np.arctan2(down, across) % np.pi / np.pi * _ORIENTATIONS).astype(int) % _ORIENTATIONS
                planes += [strength * (direction == one) for one in range(_ORIENTATIONS)] + [strength > 0.02]
        by_cell = np.array(planes, np.float32).reshape(len(planes), self.cells, _CELL, self.cells, _CELL)
        return by_cell.mean(axis=(2, 4)).transpose(1, 2, 0)
