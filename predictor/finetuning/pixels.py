"""Photos decoded once, into a file that every epoch reads without decoding."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from howhard.errors import HowhardError
from howhard.files.atomic import replacing
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.features import Source, prepared
from predictor.learning import Photo


def squares(sources: Iterable[Source], size: int) -> Iterator[np.ndarray | DamagedPhoto]:
    """Each whole photo as bytes shaped (size, size, 3)."""
    return prepared(sources, lambda photo: np.array(photo.resize((size, size), Image.Resampling.BICUBIC)), 2 * size)


def cached_squares(photos: Sequence[Photo], size: int, folder: Path, progress: Progress) -> np.ndarray:
    """A memory map with a row for each photo, so that a large study need not fit in memory."""
    key = hashlib.sha256(" ".join(photo.content_hash for photo in photos).encode()).hexdigest()[:24]
    path = folder / f"pixels-{key}-{size}.uint8"
    if not path.is_file() or path.stat().st_size != len(photos) * size * size * 3:
        with replacing(path) as stream:
            for done, square in enumerate(squares((photo.source for photo in photos), size)):
                if isinstance(square, DamagedPhoto):
                    raise HowhardError(f"image {photos[done].name}: {square}")
                stream.write(square.tobytes())
                progress("Decoding photos", done + 1, len(photos))
    return np.memmap(path, np.uint8, "r", shape=(len(photos), size, size, 3))
