"""From a backbone's layers to one vector a photo. The same lines serve numpy's arrays and torch's tensors."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from predictor.backbones import Layer

_CENTRE_SD = 0.2  # of the photo's side


def library_of(array: Any) -> Any:
    return np if isinstance(array, np.ndarray) else import_module("torch")


def places(layer: Layer) -> Any:
    """By photo, place and channel."""
    return layer.grid.reshape(len(layer.grid), -1, layer.grid.shape[-1])


def pool(layers: Sequence[Layer]) -> Any:
    """Of each layer: its summary, and each channel's mean, SD and maximum over the places."""
    xp, parts = library_of(layers[0].grid), []
    for layer in layers:
        values = places(layer)
        mean = values.mean(axis=1)
        spread = xp.sqrt(xp.square(values - mean[:, None]).mean(axis=1))
        parts += [summary(layer), mean, spread, xp.amax(values, axis=1)]
    return xp.concatenate(parts, axis=1)


def summary(layer: Layer) -> Any:
    """The class token, or else a mean that favours the centre."""
    if layer.summary is not None:
        return layer.summary
    down, across = (
        np.exp(-(((np.arange(n) + 0.5) / n - 0.5) ** 2) / (2 * _CENTRE_SD**2)) for n in layer.grid.shape[1:3]
    )
    shares = np.outer(down / down.sum(), across / across.sum()).astype(np.float32).ravel()
    return library_of(layer.grid).asarray(shares, device=layer.grid.device) @ places(layer)
