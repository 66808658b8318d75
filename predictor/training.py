"""Making a model: a learner tuned on validation, a scale from its held-out predictions, and one look at the test."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.copies import MIN_PHOTOS, count_known, one_of_each_cluster, recognised
from predictor.familiarity import MOST_PHOTOS, Familiarity
from predictor.learning import Fit, Photo, ScoredPhoto, Scorer, TrainingData
from predictor.learning_curve import learning_curve
from predictor.metrics import kendall_tau, mean_squared_error, pairs_in_order, rank_agreement
from predictor.model import Model
from predictor.recipes import DEFAULT_RECIPE, learner
from predictor.repeating import photos_of_run, repeat_record, run_record, split_of_run, split_record
from predictor.scale import Scale
from predictor.splits import split_by_key


@dataclass(frozen=True)
class Trained:
    model: Model
    predictions: list[tuple[str, float, float, str]]
    """Each photo's name, true score, predicted score and part of the split."""
    left_out: dict[str, float]
    """By name, for the photos that it learned from: the score from a fit without them, where the recipe has one."""
    photos: Sequence[ScoredPhoto]
    """With their groups and clusters."""


def check_size(photos: int) -> None:
    if photos < MIN_PHOTOS:
        raise HowhardError(f"training needs at least {MIN_PHOTOS} different scored photos with a file; found {photos}")


def train(
    photos: Sequence[ScoredPhoto],
    cache_dir: Path,
    recipe: str = DEFAULT_RECIPE,
    backbones: Sequence[str] = (),
    options: Mapping[str, Any] | None = None,
    origin: Mapping[str, Any] | None = None,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
    unscored: Sequence[Photo] = (),
    repeating: Model | None = None,
) -> Trained:
    """Learn from three quarters of the photos, and test that very model on the rest.

    With `repeating`, the photos and their split are those that this model records.
    """
    learn = learner(recipe)
    offered = len(photos)
    photos = recognised(photos_of_run(repeating, photos, unscored) if repeating else photos, cache_dir, progress)
    clusters = [photo.cluster for photo in photos]
    scores = np.array([photo.score for photo in photos])
    check_size(len(set(clusters)))
    split = split_of_run(repeating, photos) if repeating else split_by_key(clusters, seed)
    learning = split.learning
    if np.ptp(scores[learning]) == 0:
        raise HowhardError("every photo has the same score, so there is nothing to learn")
    training, validation, test = ([photos[at] for at in part] for part in split)
    data = TrainingData(training, validation, cache_dir, tuple(backbones), options or {}, device, seed, progress)
    fit = learn(replace(data, unscored=unscored).holding_out(test))
    learned_from = frozenset(photos[at].content_hash for at in learning) | fit.inherited
    appearances = frozenset(photos[at].appearance for at in learning) | fit.inherited_appearances
    check_unseen(learned_from, fit.inherited_appearances, test)
    scale = Scale.of_split(fit.train_raw, fit.validation_raw, scores, split)
    progress("Testing", 0, 1)
    predicted, _, low, high = scale(raw_scores(fit, photos, device, progress))
    tested = split.test[one_of_each_cluster(test)]
    true = scores[tested]
    on_test = rank_agreement(predicted[tested], true)
    card = {
        "simulated": False,
        **(origin or {}),
        "recipe": recipe,
        "backbone": fit.backbone,
        **fit.details,
        "seed": seed,
        "photos": {part: len(places) for part, places in split._asdict().items()},
        "validation_tau": kendall_tau(fit.validation_raw, scores[split.validation]),
        "validation_pairs": pairs_in_order(fit.validation_raw, scores[split.validation]),
        "test_tau": on_test["tau"],
        "test_pairs": on_test["pairs"],
        "test_interval": on_test["interval"],
        "test_mse": mean_squared_error(true, predicted[tested]),
        "test_mse_of_the_mean": mean_squared_error(true, scores[learning].mean()),
        "test_coverage": float(np.mean((low[tested] <= true) & (true <= high[tested]))),
    }
    card["run"] = run_record(photos, unscored, backbones, options or {})
    if repeating:
        card["repeats"] = repeat_record(repeating, card["run"], offered - len(photos))
    predictions = [
        (photos[at].name, photos[at].score, float(predicted[at]), part)
        for part, places in split._asdict().items()
        for at in places
    ]
    left_out = {}
    if fit.train_raw is not None:
        held_out = np.concatenate([fit.train_raw, fit.validation_raw])
        left_out = {photos[at].name: float(score) for at, score in zip(learning, scale(held_out)[0], strict=True)}
        if fit.refit:
            card["learning_curve"] = learning_curve([*training, *validation], held_out, fit.refit, progress)
    familiarity = _familiarity(fit, [*training, *validation])
    parts = split_record(photos, split)
    model = Model(fit.scorer, scale, learned_from, card, appearances, parts, familiarity, fit.reasons)
    return Trained(model, predictions, left_out, photos)


def _familiarity(fit: Fit, learning: Sequence[ScoredPhoto]) -> Familiarity | None:
    _, distinct = np.unique([photo.cluster for photo in learning], return_index=True)  # in the order of their hashes
    return Familiarity.fit(fit.features(distinct[:MOST_PHOTOS])) if fit.features else None


def raw_scores(fit: Fit, photos: Sequence[ScoredPhoto], device: str, progress: Progress) -> np.ndarray:
    return fit.score_photos(photos) if fit.score_photos else score_each(fit.scorer, photos, device, progress)


def score_each(scorer: Scorer, photos: Sequence[Photo], device: str, progress: Progress) -> np.ndarray:
    found: list[float] = []
    for photo, raw in zip(photos, scorer.raw_scores((photo.source for photo in photos), device), strict=True):
        if isinstance(raw, HowhardError):
            raise HowhardError(f"image {photo.name}: {raw}")
        found.append(raw)
        progress("Scoring the photos", len(found), len(photos))
    return np.array(found)


def check_unseen(hashes: Collection[str], appearances: Collection[str], photos: Sequence[ScoredPhoto]) -> None:
    """Refuse to evaluate a model on photos that it learned from, which would flatter it."""
    if overlap := count_known(hashes, appearances, photos):
        raise HowhardError(f"the model learned from {overlap} of the photos that it is to be evaluated on")
