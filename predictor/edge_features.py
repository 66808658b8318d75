"""Edge and colour statistics: a weak measure of clutter that needs no download, and so serves the demo."""

import numpy as np
from scipy import ndimage

_SCALES = (1.0, 2.0, 4.0)
_ORIENTATIONS = 6


def describe(pixels: np.ndarray) -> np.ndarray:
    """Features of a batch of photos, given as bytes in the order photo, row, column, channel."""
    return np.stack([_describe_one(photo.astype(np.float32) / 255) for photo in pixels])


def _describe_one(photo: np.ndarray) -> np.ndarray:
    red, green, blue = photo.transpose(2, 0, 1)
    channels = ((red + green + blue) / 3, red - green, (red + green) / 2 - blue)
    parts = []
    for channel in channels:
        parts.append(np.array([channel.mean(), channel.std()]))
        for scale in _SCALES:
            down, across = np.gradient(ndimage.gaussian_filter(channel, scale))
            strength = np.hypot(down, across) * scale
            direction = (np.arctan2(down, across) % np.pi / np.pi * _ORIENTATIONS).astype(int) % _ORIENTATIONS
            by_direction = np.bincount(direction.ravel(), strength.ravel(), _ORIENTATIONS) / strength.size
            parts += [np.sqrt(by_direction), np.array([strength.std(), (strength > 0.02).mean()])]
    return np.concatenate(parts)
