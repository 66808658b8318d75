"""A cached array for each scored photo, stacked. One damaged photo stops the work, and is named."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.feature_cache import cached_arrays
from predictor.features import Source
from predictor.learning import ScoredPhoto


def cached_rows(
    name: str,
    photos: Sequence[ScoredPhoto],
    compute: Callable[[Iterable[Source]], Iterable[np.ndarray | DamagedPhoto]],
    folder: Path,
    step: str,
    progress: Progress,
) -> np.ndarray:
    by_hash = {photo.content_hash: photo for photo in photos}
    sources = {key: photo.source for key, photo in by_hash.items()}
    rows = {}
    for key, row in cached_arrays(name, sources, compute, folder, step, progress):
        if isinstance(row, DamagedPhoto):
            raise HowhardError(f"image {by_hash[key].name}: {row}")
        rows[key] = row
    return np.stack([rows[photo.content_hash] for photo in photos])
