"""A cached array for each scored photo, stacked. One damaged photo stops the work, and is named."""

from collections import defaultdict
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
    rows = defaultdict(list)
    for row, photo in enumerate(photos):
        rows[photo.content_hash].append(row)
    sources, stacked = {photo.content_hash: photo.source for photo in photos}, np.empty(0)
    for key, array in cached_arrays(name, sources, compute, folder, step, progress):
        if isinstance(array, DamagedPhoto):
            raise HowhardError(f"image {photos[rows[key][0]].name}: {array}")
        if not stacked.size:  # filled in place, because stacking at the end would hold it all twice
            stacked = np.empty((len(photos), *array.shape), array.dtype)
        stacked[rows[key]] = array
    return stacked
