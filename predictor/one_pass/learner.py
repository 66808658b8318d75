"""Ridge regression on the ranks of the scores, alone or as a correction to the bundled model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from howhard.errors import HowhardError
from howhard.files.appearance import AppearanceIndex
from predictor.learning import Fit, Lesson
from predictor.model import Model
from predictor.one_pass.ridge import PENALTIES, Ridge, RidgeFit
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import Describer
from predictor.recipe import DEFAULT_BACKBONE, Recipe
from predictor.weights import pin

_SIZES = range(64, 1037)
_CORRECTION_PENALTIES = tuple(penalty for penalty in PENALTIES if penalty >= 0.5)


def learn(lesson: Lesson) -> Fit:
    """Takes the options `size` and `from_scratch`. Leave-one-out tunes it, so it learns from both parts."""
    lesson.progress("Loading the backbone", 0, 1)
    describer, start = describer_and_start(_recipe(lesson))
    photos = [*lesson.train, *lesson.validation]
    _, first, twin_of = np.unique([photo.group for photo in photos], return_index=True, return_inverse=True)
    if start and (lesson.options.get("from_scratch") or _knows_any(start, lesson)):
        start = None  # figures on photos that it knows would flatter it
    vectors = describer.matrix([photos[at] for at in first], lesson.cache_dir, lesson.device, lesson.progress)
    # Copies of one photo count once, or each would give the other away when it is left out.
    targets = rank_targets(np.bincount(twin_of, [photo.score for photo in photos]) / np.bincount(twin_of))

    lesson.progress("Fitting", 0, 1)
    if start and isinstance(start.scorer, OnePassScorer):
        scorer, ridge = fit_correction(start.scorer, vectors, targets)
    else:
        scorer, ridge = fit_afresh(describer, vectors, targets)
    left_out = ridge.left_out[twin_of]
    return Fit(
        scorer,
        validation_raw=left_out[len(lesson.train) :],
        train_raw=left_out[: len(lesson.train)],
        backbone=describer.recipe.backbone,
        details={
            "regressor": "ridge regression" + (" that starts from the bundled model" if start else ""),
            "penalty": ridge.penalty,
            "started_from_bundled": start is not None,
        },
        score_photos=lambda others: scorer(describer.matrix(others, lesson.cache_dir, lesson.device, lesson.progress)),
        inherited=start.learned_from if start else frozenset(),
        inherited_appearances=start.appearances if start else frozenset(),
    )


def describer_and_start(recipe: Recipe) -> tuple[Describer, Model | None]:
    """Where the bundled model has this recipe, its vectors serve, so that one cache does with it and without it."""
    scorer = (start := Model.load()).scorer
    if isinstance(scorer, OnePassScorer) and replace(scorer.describer.recipe, revision="") == recipe:
        return scorer.describer, start
    return Describer(pin(recipe)), None


def rank_targets(scores: Sequence[float] | np.ndarray) -> np.ndarray:
    """Ranks with a mean of 0 and an SD near 1. The scores' long tail would otherwise take up the fit."""
    return ((stats.rankdata(scores) - 0.5) / len(scores) - 0.5) * np.sqrt(12)


def fit_afresh(describer: Describer, vectors: np.ndarray, targets: np.ndarray) -> tuple[OnePassScorer, RidgeFit]:
    """The object head gets no weight: it learned from the bundled model's scores."""
    ridge = Ridge(describer.pooled_part(vectors)).fit(targets)
    weights = np.pad(ridge.weights, (0, vectors.shape[1] - len(ridge.weights)))
    return OnePassScorer(describer, weights, ridge.intercept), ridge


def fit_correction(start: OnePassScorer, vectors: np.ndarray, targets: np.ndarray) -> tuple[OnePassScorer, RidgeFit]:
    """Learns what `start` gets wrong. Its own score is a feature too, so that it can be trusted less or more."""
    prior, pooled = start(vectors), start.describer.pooled_part(vectors)
    emphasis = np.append(np.ones(pooled.shape[1]), pooled.shape[1] / 4)
    features = np.column_stack([pooled, prior.astype(pooled.dtype)])
    ridge = Ridge(features, emphasis).fit(targets - prior, _CORRECTION_PENALTIES)
    trust = 1 + ridge.weights[-1]
    weights = trust * start.weights + np.pad(ridge.weights[:-1], (0, vectors.shape[1] - pooled.shape[1]))
    scorer = OnePassScorer(start.describer, weights, float(trust * start.intercept + ridge.intercept))
    return scorer, replace(ridge, left_out=ridge.left_out + prior)


def _knows_any(model: Model, lesson: Lesson) -> bool:
    if model.learned_from & lesson.held_out or model.count_known([*lesson.train, *lesson.validation]):
        return True
    return any(map(AppearanceIndex(model.appearances).near, lesson.held_out_appearances))


def _recipe(lesson: Lesson) -> Recipe:
    if unknown := set(lesson.options) - {"size", "from_scratch"}:
        raise HowhardError(f"the default recipe has no option {min(unknown)!r}; it takes size and from_scratch")
    if len(lesson.backbones) > 1:
        raise HowhardError("the default recipe takes one backbone; the paper's recipe joins two")
    size = lesson.options.get("size", Recipe.size)
    if not isinstance(size, int) or size not in _SIZES:
        raise HowhardError(f"size must be a whole number of pixels from {_SIZES[0]} to {_SIZES[-1]}, not {size!r}")
    return Recipe(lesson.backbones[0] if lesson.backbones else DEFAULT_BACKBONE, size=size)
