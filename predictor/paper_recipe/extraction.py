"""From photos to the features of their crops. Each level is cached apart, so that every ablation reuses it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.backbone_spec import BackboneSpec
from predictor.backbones.loading import device_mark, settled_device
from predictor.feature_cache import Portable, cached_rows
from predictor.features import Source, prepared
from predictor.learning import Photo
from predictor.paper_recipe.backbones import short_name
from predictor.paper_recipe.crops import Level

if TYPE_CHECKING:
    from predictor.paper_recipe.network import CropNetwork

PIXELS_A_BATCH = 4 * 224**2
PIXELS_A_GPU_BATCH = 128 * 224**2


def describe_crops(
    sources: Iterable[Source], backbones: Sequence[BackboneSpec], levels: Sequence[Level], decode_at: int, device: str
) -> Iterator[list[np.ndarray] | DamagedPhoto]:
    """For each source in order, one vector a backbone: the features of its crops, end to end."""
    networks = [_network(backbone, device) for backbone in backbones]
    pixels = PIXELS_A_BATCH if networks[0].device.type == "cpu" else PIXELS_A_GPU_BATCH
    size = max(1, round(pixels / max(level.bins * level.side for level in levels) ** 2))
    cut = prepared(sources, lambda photo: [level.cut(photo) for level in levels], decode_at)
    while batch := list(islice(cut, size)):
        whole = [crops for crops in batch if not isinstance(crops, DamagedPhoto)]
        rows = zip(*(_run(network, whole) for network in networks), strict=True) if whole else iter(())
        yield from (crops if isinstance(crops, DamagedPhoto) else list(next(rows)) for crops in batch)


def level_features(
    photos: Sequence[Photo],
    backbone: BackboneSpec,
    level: Level,
    decode_at: int,
    cache_dir: Path,
    device: str = "auto",
    progress: Progress = silent,
) -> np.ndarray:
    """The features of one level's crops, with a row for each photo, by way of the cache."""
    key = hashlib.sha256(repr((backbone.backbone, backbone.revision, tuple(level), decode_at)).encode()).hexdigest()
    step = f"{short_name(backbone)}: {level.bins}x{level.bins} crops{', flipped' if level.flipped else ''}"
    compute = partial(one_level, backbone=backbone, level=level, decode_at=decode_at, device=device)
    settings = {"backbone": asdict(backbone), "level": level, "decode_at": decode_at, "device": settled_device(device)}
    name = f"crops-{key[:24]}{device_mark(device)}"
    return cached_rows(name, photos, Portable(compute, "crops", settings), cache_dir, step, progress)


def one_level(
    sources: Iterable[Source], backbone: BackboneSpec, level: Level, decode_at: int, device: str
) -> Iterator[np.ndarray | DamagedPhoto]:
    for found in describe_crops(sources, [backbone], [level], decode_at, device):
        yield found if isinstance(found, DamagedPhoto) else found[0]


def _run(network: Callable[[np.ndarray], np.ndarray], photos: list[list[np.ndarray]]) -> np.ndarray:
    by_level = [network(np.concatenate(crops)).reshape(len(photos), -1) for crops in zip(*photos, strict=True)]
    # Rounded here as in the cache, so that a score never depends on whether its features were cached.
    return np.hstack(by_level).astype(np.float16)


@lru_cache(maxsize=2)
def _network(backbone: BackboneSpec, device: str) -> "CropNetwork":
    from predictor.paper_recipe.network import CropNetwork

    return CropNetwork(backbone, device)
