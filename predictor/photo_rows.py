"""A cached array for each scored photo. One damaged photo stops the work, and is named."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.feature_cache import cached_arrays
from predictor.features import Compute
from predictor.learning import Photo


def cached_by_hash(
    name: str, photos: Sequence[Photo], compute: Compute, folder: Path, step: str, progress: Progress
) -> Iterator[tuple[str, np.ndarray]]:
    """Each distinct content hash, in order, with its array. The arrays may differ in shape."""
    sources = {photo.content_hash: photo.source for photo in photos}
    for key, array in cached_arrays(name, sources, compute, folder, step, progress):
        if isinstance(array, DamagedPhoto):
            damaged = next(photo for photo in photos if photo.content_hash == key)
            raise HowhardError(f"image {damaged.name}: {array}")
        yield key, array


def cached_rows(
    name: str, photos: Sequence[Photo], compute: Compute, folder: Path, step: str, progress: Progress
) -> np.ndarray:
    rows = defaultdict(list)
    for row, photo in enumerate(photos):
        rows[photo.content_hash].append(row)
    stacked = np.empty(0)
    for key, array in cached_by_hash(name, photos, compute, folder, step, progress):
        if not stacked.size:  # filled in place, because stacking at the end would hold it all twice
            stacked = np.empty((len(photos), *array.shape), array.dtype)
        stacked[rows[key]] = array
    return stacked
