"""Photos whose score is planted: it rises with the number of squares in them."""

import random

from howhard.files.photos import content_hash
from predictor.learning import ScoredPhoto
from predictor.splits import split_by_key
from tests.support.datasets import encoded, picture


def cluttered_photos(count):
    rng, photos = random.Random(0), []
    for number in range(count):
        clutter = rng.randrange(1, 60)
        data = encoded(picture(number, clutter), "PNG")
        score = 2 + clutter / 30 + rng.gauss(0, 0.05)
        photos.append(ScoredPhoto(f"p{number:03}", content_hash(data), lambda data=data: data, score))
    return photos


def seed_that_tests_first(photos, is_tested):
    """A seed whose split has the first of these different photos among the test photos, or not."""
    keys = [photo.content_hash for photo in photos]
    return next(seed for seed in range(100) if (0 in split_by_key(keys, seed).test) == is_tested)
