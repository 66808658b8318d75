"""Which crops of a photo a network sees, and at what size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from howhard.errors import HowhardError

PAPER_SIZE = 224
MIN_SIZE, MAX_SIZE = 32, 1024
PYRAMID = (1, 2, 3)


class Level(NamedTuple):
    """One level of the pyramid: `bins` by `bins` crops, each resized to a square of `side` pixels."""

    bins: int
    side: int
    flipped: bool

    def cut(self, photo: Image.Image) -> np.ndarray:
        """The crops, row by row, as bytes: crop, height, width, colour."""
        bins, side = self.bins, self.side
        whole = (ImageOps.mirror(photo) if self.flipped else photo).resize(
            (bins * side, bins * side), Image.Resampling.BICUBIC
        )
        return np.asarray(whole).reshape(bins, side, bins, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)


@dataclass(frozen=True)
class Crops:
    """The defaults are the paper's 28 crops."""

    pyramid: bool = True
    flip: bool = True
    crop_size: int = PAPER_SIZE
    shrink_crops: bool = False
    """Only the whole photo gets `crop_size`, and a crop gets its share of that: 3/14 of the pixels in all."""

    def __post_init__(self) -> None:
        for switch in ("pyramid", "flip", "shrink_crops"):
            if not isinstance(value := getattr(self, switch), bool):
                raise HowhardError(f"{switch} must be true or false, not {value!r}")
        least = MIN_SIZE * (PYRAMID[-1] if self.shrink_crops else 1)
        if not isinstance(self.crop_size, int) or not least <= self.crop_size <= MAX_SIZE:
            raise HowhardError(f"the crop size must be from {least} to {MAX_SIZE} pixels, not {self.crop_size!r}")

    @property
    def levels(self) -> list[Level]:
        return [
            Level(bins, self.side(bins), flipped)
            for flipped in ((False, True) if self.flip else (False,))
            for bins in (PYRAMID if self.pyramid else PYRAMID[:1])
        ]

    @property
    def count(self) -> int:
        return sum(level.bins**2 for level in self.levels)

    @property
    def decode_at(self) -> int:
        """The same with and without the pyramid, so that the ablations share their features."""
        return max(bins * self.side(bins) for bins in PYRAMID)

    def side(self, bins: int) -> int:
        return round(self.crop_size / bins) if self.shrink_crops else self.crop_size
