"""Each baseline's figure for a photo, as in section 3.2 of the paper."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path

import numpy as np
from PIL import Image

from howhard.files import photos
from howhard.files.memory import one_photo
from howhard.progress import Progress, silent
from predictor.baselines import detectors
from predictor.feature_cache import Portable, cached_rows
from predictor.features import Source, prepared
from predictor.learning import Photo

MEASURES = ("area", "file_size", "objectness", "edges", "segments")
_CACHE = "baselines-1"  # a change to a detector needs a new name here


def measure_photos(given: Sequence[Photo], cache_dir: Path, progress: Progress = silent) -> np.ndarray:
    """A row for each photo, with the columns of `MEASURES`."""
    compute = Portable(measure_each, "baselines", {})
    return cached_rows(_CACHE, given, compute, cache_dir, "Measuring the baselines", progress)


def measure_each(sources: Iterable[Source]) -> Iterator[np.ndarray | photos.DamagedPhoto]:
    to_decode, to_weigh = tee(sources)
    for source, clutter in zip(to_weigh, prepared(to_decode, _clutter, detectors.SEGMENT_SIDE), strict=True):
        yield clutter if isinstance(clutter, photos.DamagedPhoto) else np.array([*_sizes(source), *clutter], float)


@one_photo()
def _sizes(source: Source) -> tuple[int, int]:
    """The original's area and file size. An image in memory has no file, and counts as a JPEG."""
    if isinstance(source, Image.Image):
        source.convert("RGB").save(stream := io.BytesIO(), "JPEG")
        return source.width * source.height, stream.tell()
    width, height = photos.measure(data := source())
    return width * height, len(data)


def _clutter(photo: Image.Image) -> tuple[float, float, int]:
    edges = detectors.find_edges(detectors.pixels_within(photo, detectors.EDGE_SIDE))
    segments = detectors.find_segments(detectors.pixels_within(photo, detectors.SEGMENT_SIDE))
    return detectors.find_windows(edges).scores.sum(), edges.strength.sum(), segments.max() + 1
