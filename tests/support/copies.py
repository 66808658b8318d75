"""Pictures with detail everywhere, as photos have, and their copies."""

import numpy as np
from PIL import Image

from benchmarks.copies.material import VARIANTS, saved


def scene(seed, size=(240, 180)):
    rng = np.random.default_rng(seed)
    coarse, fine = (
        Image.fromarray(rng.integers(10, 200, (rows, rows * 4 // 3, 3), np.uint8)).resize(
            size, Image.Resampling.BICUBIC
        )
        for rows in (6, 24)
    )
    return Image.blend(coarse, fine, 0.35)


def scene_file(seed, variant=None):
    return VARIANTS[variant](scene(seed)) if variant else saved(scene(seed))
