"""Ridge regression on the ranks of the scores, alone or as a correction to the bundled model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
from scipy import stats

from howhard.errors import HowhardError
from howhard.files.appearance import look_alikes
from howhard.progress import Progress, silent
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.learning import Fit, Photo, TrainingData
from predictor.model import Model
from predictor.one_pass.ridge import PENALTIES, Ridge, RidgeFit
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.reasons import Reasons
from predictor.weights import pin

_SIZES = range(64, 1037)
_CORRECTION_PENALTIES = tuple(penalty for penalty in PENALTIES if penalty >= 0.5)


def learn(data: TrainingData) -> Fit:
    """Fit ridge to both parts, tuned by leave-one-out. Takes the options `size` and `from_scratch`."""
    data.progress("Loading the backbone", 0, 1)
    spec = _backbone_spec(data)
    start = _start(spec, data)
    extractor = cast(OnePassScorer, start.scorer).extractor if start else FeatureExtractor(pin(spec))
    photos = [*data.train, *data.validation]
    _, first, twin_of = np.unique([photo.group for photo in photos], return_index=True, return_inverse=True)
    vectors = extractor.matrix([photos[at] for at in first], data.cache_dir, data.device, data.progress)
    # Copies of one photo count once, or each would give the other away when it is left out.
    scores = np.bincount(twin_of, [photo.score for photo in photos]) / np.bincount(twin_of)
    clusters = np.array([photos[at].cluster for at in first])

    def fit(rows: np.ndarray | slice) -> tuple[OnePassScorer, RidgeFit]:
        examples = vectors[rows], rank_targets(scores[rows]), clusters[rows]
        if start and isinstance(start.scorer, OnePassScorer):
            return fit_correction(start.scorer, *examples)
        return fit_afresh(extractor, *examples)

    data.progress("Fitting", 0, 1)
    scorer, ridge = fit(slice(None))
    left_out = ridge.left_out[twin_of]
    return Fit(
        scorer,
        validation_raw=left_out[len(data.train) :],
        train_raw=left_out[: len(data.train)],
        refit=lambda places: fit(np.unique(twin_of[places]))[0](vectors)[twin_of],
        backbone=extractor.spec.backbone,
        details={
            "regressor": "ridge regression" + (" that starts from the bundled model" if start else ""),
            "penalty": ridge.penalty,
            "started_from_bundled": start is not None,
        },
        score_photos=lambda others: scorer(extractor.matrix(others, data.cache_dir, data.device, data.progress)),
        inherited=start.learned_from if start else frozenset(),
        inherited_appearances=start.appearances if start else frozenset(),
        features=lambda places: extractor.pooled_part(vectors)[twin_of[places]],
        reasons=start.reasons if start else _bundled_reasons(extractor.spec),
    )


def pooled_features(
    photos: Sequence[Photo], backbone: str, cache_dir: Path, device: str = "auto", progress: Progress = silent
) -> tuple[np.ndarray, BackboneSpec]:
    """Each photo's pooled layers, and the pinned backbone that gave them. Stored detectors depend on their size."""
    extractor = FeatureExtractor(pin(BackboneSpec(backbone)))
    return extractor.matrix(photos, cache_dir, device, progress), extractor.spec


def rank_targets(scores: Sequence[float] | np.ndarray) -> np.ndarray:
    """Ranks with a mean of 0 and an SD near 1. The scores' long tail would otherwise take up the fit."""
    return ((stats.rankdata(scores) - 0.5) / len(scores) - 0.5) * np.sqrt(12)


def fit_afresh(
    extractor: FeatureExtractor, vectors: np.ndarray, targets: np.ndarray, clusters: np.ndarray | None = None
) -> tuple[OnePassScorer, RidgeFit]:
    """Ridge on the pooled layers. The object head gets no weight: it learned from the bundled model's scores."""
    ridge = Ridge(extractor.pooled_part(vectors)).fit(targets, clusters=clusters)
    weights = np.pad(ridge.weights, (0, vectors.shape[1] - len(ridge.weights)))
    return OnePassScorer(extractor, weights, ridge.intercept), ridge


def fit_correction(
    start: OnePassScorer, vectors: np.ndarray, targets: np.ndarray, clusters: np.ndarray | None = None
) -> tuple[OnePassScorer, RidgeFit]:
    """Learns what `start` gets wrong. Its own score is a feature too, so that it can be trusted less or more."""
    prior, pooled = start(vectors), start.extractor.pooled_part(vectors)
    emphasis = np.append(np.ones(pooled.shape[1]), pooled.shape[1] / 4)
    features = np.column_stack([pooled, prior.astype(pooled.dtype)])
    ridge = Ridge(features, emphasis).fit(targets - prior, _CORRECTION_PENALTIES, clusters)
    trust = 1 + ridge.weights[-1]
    weights = trust * start.weights + np.pad(ridge.weights[:-1], (0, vectors.shape[1] - pooled.shape[1]))
    scorer = OnePassScorer(start.extractor, weights, float(trust * start.intercept + ridge.intercept))
    return scorer, replace(ridge, left_out=ridge.left_out + prior)


def _start(spec: BackboneSpec, data: TrainingData) -> Model | None:
    """The bundled model, where a correction to it may be learned. Its size is then the new model's."""
    if data.options.get("from_scratch") or not isinstance(scorer := (bundled := Model.load()).scorer, OnePassScorer):
        return None
    its = scorer.extractor.spec
    if (spec.backbone, data.options.get("size", its.size)) != (its.backbone, its.size):
        return None
    return None if _knows_any(bundled, data) else bundled  # figures on photos that it knows would flatter it


def _bundled_reasons(spec: BackboneSpec) -> Reasons | None:
    """They read the same backbone as well at sizes up to the usual one. They learned from boxes, and from no score."""
    if not isinstance(scorer := (bundled := Model.load()).scorer, OnePassScorer):
        return None
    its = scorer.extractor.spec
    is_same = (spec.backbone, spec.revision, spec.layers) == (its.backbone, its.revision, its.layers)
    return bundled.reasons if is_same and its.size <= spec.size <= BackboneSpec.size else None


def _knows_any(model: Model, data: TrainingData) -> bool:
    if model.learned_from & data.held_out or model.count_known([*data.train, *data.validation]):
        return True
    return any(places.size for places in look_alikes(data.held_out_appearances, model.appearances))


def _backbone_spec(data: TrainingData) -> BackboneSpec:
    if unknown := set(data.options) - {"size", "from_scratch"}:
        raise HowhardError(f"the default recipe has no option {min(unknown)!r}; it takes size and from_scratch")
    if len(data.backbones) > 1:
        raise HowhardError("the default recipe takes one backbone; the paper's recipe joins two")
    size = data.options.get("size", BackboneSpec.size)
    if not isinstance(size, int) or size not in _SIZES:
        raise HowhardError(f"size must be a whole number of pixels from {_SIZES[0]} to {_SIZES[-1]}, not {size!r}")
    return BackboneSpec(data.backbones[0] if data.backbones else DEFAULT_BACKBONE, size=size)
