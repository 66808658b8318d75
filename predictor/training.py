"""Fitting a predictor: features, tuning on validation, and one look at the test photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.feature_cache import cached_features
from predictor.features import Source
from predictor.metrics import kendall_tau, mean_squared_error
from predictor.model import Model
from predictor.recipe import Recipe
from predictor.splits import split_by_key
from predictor.svr import NU, LinearHead, LinearNuSVR, tune
from predictor.weights import pin

MIN_PHOTOS = 12
MAX_PHOTOS = 20_000  # the Gram matrix of three quarters of these takes 1.8 GB


@dataclass(frozen=True)
class ScoredPhoto:
    name: str
    content_hash: str
    source: Source
    score: float


@dataclass(frozen=True)
class Trained:
    model: Model
    test_points: list[tuple[str, float, float]]
    """Name, true score and predicted score of each test photo."""


def check_size(photos: int) -> None:
    if photos < MIN_PHOTOS:
        raise HowhardError(f"training needs at least {MIN_PHOTOS} different scored photos with a file; found {photos}")
    if photos > MAX_PHOTOS:
        raise HowhardError(f"training takes at most {MAX_PHOTOS:,} scored photos; found {photos:,}")


def train(
    photos: Sequence[ScoredPhoto],
    recipe: Recipe,
    cache_dir: Path,
    origin: dict[str, Any] | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """Tune on the validation quarter, fit again on it and the training half, and test that very model."""
    hashes = np.array([photo.content_hash for photo in photos])
    scores = np.array([photo.score for photo in photos])
    check_size(len(set(hashes)))
    if np.ptp(scores) == 0:
        raise HowhardError("every photo has the same score, so there is nothing to learn")
    progress("Loading the backbone", 0, 1)
    recipe = pin(recipe)
    features = _features(photos, recipe, cache_dir, device, progress)

    split = split_by_key(hashes.tolist(), seed)
    training = LinearNuSVR(features[split.train], scores[split.train])
    taus = tune(training, features[split.validation], scores[split.validation], progress)
    best_c = max(taus, key=taus.__getitem__)
    progress("Fitting and testing", 0, 1)
    learning = np.concatenate([split.train, split.validation])
    head = LinearNuSVR(features[learning], scores[learning]).fit(best_c)
    learned_from = frozenset(hashes[learning].tolist())

    test = split.test
    predicted = predict_unseen(head, learned_from, hashes[test].tolist(), features[test])
    card = {
        "simulated": False,
        **(origin or {}),
        "regressor": "linear nu-SVR",
        "nu": NU,
        "C": best_c,
        "seed": seed,
        "photos": {part: len(places) for part, places in split._asdict().items()},
        "validation_tau": taus[best_c],
        "test_tau": kendall_tau(scores[test], predicted),
        "test_mse": mean_squared_error(scores[test], predicted),
        "test_mse_of_the_mean": mean_squared_error(scores[test], scores[learning].mean()),
    }
    points = [(photos[at].name, photos[at].score, float(value)) for at, value in zip(test, predicted, strict=True)]
    return Trained(Model(recipe, head, learned_from, card), points)


def predict_unseen(
    head: LinearHead, learned_from: frozenset[str], hashes: Sequence[str], features: np.ndarray
) -> np.ndarray:
    """Predictions for an evaluation, which would flatter the model if it had learned from any of the photos."""
    if overlap := learned_from.intersection(hashes):
        raise HowhardError(f"the model learned from {len(overlap)} of the photos that it is to be evaluated on")
    return head(features)


def _features(
    photos: Sequence[ScoredPhoto], recipe: Recipe, cache_dir: Path, device: str, progress: Progress
) -> np.ndarray:
    found = cached_features({photo.content_hash: photo.source for photo in photos}, recipe, cache_dir, device, progress)
    vectors = []
    for photo in photos:
        vector = found[photo.content_hash]
        if not isinstance(vector, np.ndarray):
            raise HowhardError(f"image {photo.name}: {vector}")
        vectors.append(vector)
    return np.stack(vectors)
