"""A photo's perceptual hash, which its copies nearly share, and an index that finds the near ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import imagehash
import numpy as np
from PIL import Image, ImageOps

SIDE = 64
"""A photo need be decoded no larger. Databases and model files keep hashes, so the way to make one must not change."""
HASH_BYTES = 64
NEAR = 44
"""Bits of 256. Unrelated photos differ in about 128."""
ALIKE = 60
"""Looser, for where no pixels are compared and a false match costs little. A trim of 3% a side changes about 50."""
_BUCKET = 2000
_CHUNK = 128


def appearance_of(photo: Image.Image) -> str:
    """The 256-bit pHash of the photo and that of its mirror image, in hexadecimal."""
    small = photo.convert("L").resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    hashes = [imagehash.phash(each, hash_size=16).hash for each in (small, ImageOps.mirror(small))]
    return np.packbits(hashes).tobytes().hex()


class AppearanceIndex:
    """Multi-index hashing: only hashes that agree in the whole of one 16-bit band are compared."""

    def __init__(self, appearances: Iterable[str] = ()) -> None:
        self._hashes: list[int] = []
        self._buckets: dict[int, list[int]] = defaultdict(list)
        for appearance in appearances:
            self.add(appearance)

    def add(self, appearance: str) -> None:
        upright, _ = _both(appearance)
        for band in _bands(upright):
            self._buckets[band].append(len(self._hashes))
        self._hashes.append(upright)

    def near(self, appearance: str) -> list[int]:
        """The places, in the order of adding, of those that look like it or like its mirror image. Nearest first."""
        found = []
        for bits in _both(appearance):
            # The limit bounds the work where thousands of displays share one layout.
            places = {place for band in _bands(bits) for place in self._buckets.get(band, [])[-_BUCKET:]}
            found += [(apart, at) for at in places if (apart := (bits ^ self._hashes[at]).bit_count()) <= NEAR]
        return list(dict.fromkeys(at for _, at in sorted(found)))


def look_alikes(appearances: Iterable[str], among: Iterable[str]) -> Iterator[np.ndarray]:
    """For each appearance, the places of those `among` that look like it or like its mirror image.

    All pairs are compared, since hashes this far apart seldom share a band of the index.
    """
    ours, theirs = _signs(appearances), _signs(among)[:, 0].copy()
    for start in range(0, len(ours), _CHUNK):
        upright, mirrored = ours[start : start + _CHUNK].swapaxes(0, 1)
        agreement = np.maximum(upright @ theirs.T, mirrored @ theirs.T)  # equal bits less unequal ones
        yield from map(np.flatnonzero, agreement >= 256 - 2 * ALIKE)


def _signs(appearances: Iterable[str]) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(bytes.fromhex("".join(appearances)), np.uint8))
    return np.array([-1, 1], np.float32)[bits].reshape(-1, 2, 256)


def _both(appearance: str) -> tuple[int, int]:
    return divmod(int(appearance, 16), 1 << 256)


def _bands(bits: int) -> list[int]:
    return [band << 16 | bits >> 16 * band & 0xFFFF for band in range(16)]
