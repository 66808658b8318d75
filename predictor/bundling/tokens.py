"""Every token of every photo, which the object head learns from."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress
from predictor.backbones import Layer
from predictor.backbones.loading import device_mark
from predictor.feature_cache import cached_arrays
from predictor.features import extract
from predictor.learning import ScoredPhoto
from predictor.one_pass.pooling import library_of
from predictor.recipe import Recipe


def photo_layers(
    photos: Sequence[ScoredPhoto], recipe: Recipe, cache_dir: Path, device: str, progress: Progress
) -> list[list[Layer]]:
    """Each photo's layers, as a batch of one, in 16 bits."""
    sources = {photo.content_hash: photo.source for photo in photos}
    compute = partial(extract, recipe=recipe, describe=_packed, device=device)
    name = f"tokens-{recipe.key}{device_mark(device)}"
    found = dict(cached_arrays(name, sources, compute, cache_dir, "Extracting tokens", progress))
    unpacked = []
    for photo in photos:
        if not isinstance(packed := found[photo.content_hash], np.ndarray):
            raise HowhardError(f"image {photo.name}: {packed}")
        unpacked.append([Layer(layer[None, 0, 0], layer[None, 1:]) for layer in packed])
    return unpacked


def _packed(layers: list[Layer]) -> Any:
    """One array that keeps the grid's shape: the class token fills a row of its own."""
    if layers[0].summary is None:
        raise HowhardError("a bundled model needs a DINOv2 backbone")
    xp = library_of(layers[0].grid)
    rows = [(xp.zeros_like(layer.grid[:, :1]) + layer.summary[:, None, None], layer.grid) for layer in layers]
    return xp.stack([xp.concatenate(pair, axis=1) for pair in rows], axis=1)
