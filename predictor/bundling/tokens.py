"""Every token of every photo, which the object head learns from."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageOps

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import Layer
from predictor.backbones.loading import device_mark
from predictor.feature_cache import cached_by_hash
from predictor.features import Source, extract, prepared
from predictor.learning import Photo
from predictor.one_pass.pooling import library_of


def photo_layers(
    photos: Sequence[Photo],
    spec: BackboneSpec,
    cache_dir: Path,
    device: str,
    progress: Progress,
    mirrored: bool = False,
) -> list[list[Layer]]:
    """Each photo's layers, as a batch of one, in 16 bits."""

    def compute(sources: Iterable[Source]) -> Iterator[np.ndarray | DamagedPhoto]:
        if mirrored:
            sources = prepared(sources, ImageOps.mirror, spec.decode_at)  # type: ignore[assignment]
        return extract(sources, spec, _packed, device)

    name = f"tokens-{spec.key}{'-mirrored' if mirrored else ''}{device_mark(device)}"
    packed = dict(cached_by_hash(name, photos, compute, cache_dir, "Extracting tokens", progress))
    return [[Layer(layer[None, 0, 0], layer[None, 1:]) for layer in packed[photo.content_hash]] for photo in photos]


def _packed(layers: list[Layer]) -> Any:
    """The layers as one array that keeps the grid's shape: the class token fills a row of its own."""
    if layers[0].summary is None:
        raise HowhardError("a bundled model needs a DINOv2 backbone")
    xp = library_of(layers[0].grid)
    rows = [(xp.zeros_like(layer.grid[:, :1]) + layer.summary[:, None, None], layer.grid) for layer in layers]
    return xp.stack([xp.concatenate(pair, axis=1) for pair in rows], axis=1)
