"""Stimuli with a photo's size and detail, and a patch that the rig can find on screen."""

from pathlib import Path

import numpy as np
from PIL import Image

SIZE = (1024, 768)
MARKER_SIDE = 320  # wide enough to cover the screen's centre under any browser's toolbar


def is_marker(colour: tuple[int, int, int]) -> bool:
    red, green, blue = colour
    return red > 200 and green < 60 and blue > 200


def make_photos(folder: Path, count: int) -> list[Path]:
    random = np.random.default_rng(0)
    left, top = ((side - MARKER_SIDE) // 2 for side in SIZE)
    paths = [folder / ("cat", "dog")[number % 2] / f"{number}.jpg" for number in range(count)]
    for path in paths:
        noise = random.integers(0, 256, (SIZE[1] // 8, SIZE[0] // 8, 3), dtype=np.uint8)
        photo = Image.fromarray(noise).resize(SIZE, Image.Resampling.BICUBIC)
        photo.paste((255, 0, 255), (left, top, left + MARKER_SIDE, top + MARKER_SIDE))
        path.parent.mkdir(parents=True, exist_ok=True)
        photo.save(path, quality=85)
    return paths
