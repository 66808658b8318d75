"""The public photos as a detector sees them, and emulated clicks for "person" on them."""

from functools import cache

import numpy as np

from annotation.datasets.reading import read_dataset
from benchmarks.predictor.voc import DATA, scored_photos
from howhard.locations import data_dir
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.concepts.embedding import embed, on_grid
from predictor.one_pass.learner import pooled_features


@cache
def photos() -> tuple[np.ndarray, np.ndarray]:
    """Their vectors, and whether each shows a person. Extraction takes 4 minutes the first time."""
    pooled, spec = pooled_features(found := scored_photos(), DEFAULT_BACKBONE, data_dir() / "features")
    images = read_dataset(DATA / "VOC2012").images
    people = {image.name for image in images if any(item.category == "person" for item in image.objects)}
    return embed(pooled, spec), np.array([photo.name in people for photo in found])


def clicks(count: int, rows: np.ndarray, rng: np.random.Generator, jitter: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """On these photos, with one label in ten wrong. With `jitter`, no two are on the same vector."""
    chosen = rng.choice(rows, count)
    vectors, labels = photos()[0][chosen], photos()[1][chosen] ^ (rng.random(count) < 0.1)
    return (on_grid(vectors + jitter * rng.standard_normal(vectors.shape, np.float32)) if jitter else vectors), labels
