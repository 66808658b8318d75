"""Photos decoded once, into a file that every epoch reads without decoding."""

import hashlib
import zlib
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
    if not _is_whole(path, len(photos) * size * size * 3):
        checksum = 0
        with replacing(path) as stream:
            for done, square in enumerate(squares((photo.source for photo in photos), size)):
                if isinstance(square, DamagedPhoto):
                    raise HowhardError(f"image {photos[done].name}: {square}")
                stream.write(pixels := square.tobytes())
                checksum = zlib.crc32(pixels, checksum)
                progress("Decoding photos", done + 1, len(photos))
            stream.write(checksum.to_bytes(4))
    return np.memmap(path, np.uint8, "r", shape=(len(photos), size, size, 3))


def _is_whole(path: Path, length: int) -> bool:
    if not path.is_file() or path.stat().st_size != length + 4:
        return False
    stored = np.memmap(path, np.uint8, "r").data
    return zlib.crc32(stored[:length]).to_bytes(4) == stored[length:]
