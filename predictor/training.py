"""Fitting a predictor: features, tuning on validation, and one look at the test photos."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.feature_cache import feature_matrix
from predictor.features import Source
from predictor.metrics import mean_squared_error, pairs_in_order, rank_agreement
from predictor.model import Model
from predictor.recipe import Recipe
from predictor.splits import split_by_key
from predictor.svr import NU, LinearNuSVR, tune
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
    predictions: list[tuple[str, float, float, str]]
    """Each photo's name, true score, predicted score and part of the split."""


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
    for_testing: Collection[str] = (),
) -> Trained:
    """Tune on the validation quarter, fit again on it and the training half, and test that very model."""
    hashes = np.array([photo.content_hash for photo in photos])
    scores = np.array([photo.score for photo in photos])
    check_size(len(set(hashes)))
    if np.ptp(scores) == 0:
        raise HowhardError("every photo has the same score, so there is nothing to learn")
    progress("Loading the backbone", 0, 1)
    recipe = pin(recipe)
    features = feature_matrix([(p.name, p.content_hash, p.source) for p in photos], recipe, cache_dir, device, progress)

    split = split_by_key(hashes.tolist(), seed, for_testing)
    training = LinearNuSVR(features[split.train], scores[split.train])
    taus = tune(training, features[split.validation], scores[split.validation], progress)
    best_c = max(taus, key=taus.__getitem__)
    progress("Fitting and testing", 0, 1)
    learning = np.concatenate([split.train, split.validation])
    head = LinearNuSVR(features[learning], scores[learning]).fit(best_c)
    learned_from = frozenset(hashes[learning].tolist())

    test = split.test
    predicted = head(features)
    check_unseen(learned_from, hashes[test].tolist())
    on_test = rank_agreement(predicted[test], scores[test])
    card = {
        "simulated": False,
        **(origin or {}),
        "regressor": "linear nu-SVR",
        "nu": NU,
        "C": best_c,
        "seed": seed,
        "photos": {part: len(places) for part, places in split._asdict().items()},
        "validation_tau": taus[best_c],
        "validation_pairs": pairs_in_order(training.fit(best_c)(features[split.validation]), scores[split.validation]),
        "test_tau": on_test["tau"],
        "test_pairs": on_test["pairs"],
        "test_interval": on_test["interval"],
        "test_mse": mean_squared_error(scores[test], predicted[test]),
        "test_mse_of_the_mean": mean_squared_error(scores[test], scores[learning].mean()),
    }
    predictions = [
        (photos[at].name, photos[at].score, float(predicted[at]), part)
        for part, places in split._asdict().items()
        for at in places
    ]
    return Trained(Model(recipe, head, learned_from, card), predictions)


def check_unseen(learned_from: frozenset[str], hashes: Sequence[str]) -> None:
    """An evaluation would flatter a model that had learned from any of its photos."""
    if overlap := learned_from.intersection(hashes):
        raise HowhardError(f"the model learned from {len(overlap)} of the photos that it is to be evaluated on")
