"""Networks that turn a photo into grids of features."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from PIL import Image

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_SD = (0.229, 0.224, 0.225)


class Layer(NamedTuple):
    """Arrays on a CPU, and tensors from torch."""

    summary: Any
    """The class token by photo and channel, or None."""
    grid: Any
    """By photo, row, column and channel."""


class Backbone(Protocol):
    def pixels(self, photo: Image.Image) -> np.ndarray:
        """The whole photo at the network's size. A crop would change how hard it is to search."""

    def layers(self, pixels: np.ndarray) -> list[Layer]:
        """Of a batch of photos of one shape."""
