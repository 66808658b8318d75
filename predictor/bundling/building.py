"""A bundled model: half ridge regression and half object head, measured by cross-validation and then fitted to all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.progress import Progress, silent
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import Layer
from predictor.bundling.boxes import Boxes, teacher_scores
from predictor.bundling.object_training import Examples, train_head
from predictor.bundling.tokens import photo_layers
from predictor.copies import recognised
from predictor.learning import ScoredPhoto
from predictor.metrics import kendall_tau, mean_squared_error, rank_agreement
from predictor.model import Model
from predictor.one_pass.learner import rank_targets
from predictor.one_pass.pooling import pool
from predictor.one_pass.ridge import Ridge
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.scale import Scale
from predictor.splits import folds_by_key, split_by_key

_TEACHERS_SHARE = 0.2
_OBJECT_HEADS_SHARE = 0.5
_PENALTY = 2.0


@dataclass(frozen=True)
class BundleData:
    photos: Sequence[ScoredPhoto]
    boxes: Sequence[Boxes]
    classes: int
    teaching_boxes: Sequence[Boxes]
    """Of other scored images. The teacher learns from them alone, so it is outside every fold."""
    teaching_scores: np.ndarray


class Builder:
    def __init__(self, data: BundleData, spec: BackboneSpec, cache_dir: Path, device: str, progress: Progress) -> None:
        self.spec, self.scores = spec, np.array([photo.score for photo in data.photos])
        self.layers = photo_layers(data.photos, spec, cache_dir, device, progress)
        progress("Learning from boxes", 0, 1)
        self.pooled = np.concatenate([pool(_widened(each)) for each in self.layers]).astype(np.float16)
        self.examples = Examples.of(self.layers, data.boxes, data.classes)
        self.teacher = teacher_scores(data.teaching_boxes, data.teaching_scores, data.boxes, data.classes)

    def fit(self, rows: np.ndarray) -> OnePassScorer:
        """A scorer from the scores at `rows` alone. Other photos only set the units of the inputs and facts."""
        targets, teacher = rank_targets(self.scores[rows]), self.teacher[rows]
        head = train_head(self.examples, rows, targets, teacher)
        ridge = Ridge(self.pooled[rows]).fit(targets + _TEACHERS_SHARE * (teacher - targets), [_PENALTY])
        weights = np.append((1 - _OBJECT_HEADS_SHARE) * ridge.weights, _OBJECT_HEADS_SHARE)
        return OnePassScorer(FeatureExtractor(self.spec, head), weights, (1 - _OBJECT_HEADS_SHARE) * ridge.intercept)

    def vectors(self, scorer: OnePassScorer, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([scorer.extractor(_widened(self.layers[row])) for row in rows]).astype(np.float16)


def build(
    data: BundleData,
    spec: BackboneSpec,
    cache_dir: Path,
    origin: Mapping[str, Any],
    folds: int = 10,
    device: str = "auto",
    progress: Progress = silent,
) -> Model:
    photos = recognised(data.photos, cache_dir, progress)
    builder = Builder(data, spec, cache_dir, device, progress)
    clusters, scores = [photo.cluster for photo in photos], builder.scores
    fold_of = folds_by_key(clusters, folds)
    raw, heads = np.empty((2, len(scores)))
    for fold in range(folds):
        progress("Cross-validating", fold, folds)
        scorer = builder.fit(np.flatnonzero(fold_of != fold))
        vectors = builder.vectors(scorer, np.flatnonzero(held := fold_of == fold))
        raw[held], heads[held] = scorer(vectors), vectors[:, -1]
    predicted, low, high = np.empty((3, len(scores)))
    for held in (fold_of == fold for fold in range(folds)):
        predicted[held], _, low[held], high[held] = Scale.fit(raw[~held], scores[~held], scores[~held])(raw[held])

    untouched = split_by_key(clusters).test
    card = {
        "simulated": False,
        **origin,
        "recipe": "bundled",
        "backbone": spec.backbone,
        "regressor": "ridge regression and an object head",
        "photos": len(scores),
        "cross_validation": {
            "folds": folds,
            **rank_agreement(raw, scores),
            "tau_of_the_ridge": kendall_tau(raw - _OBJECT_HEADS_SHARE * heads, scores),
            "tau_of_the_object_head": kendall_tau(heads, scores),
            "test_quarter": rank_agreement(raw[untouched], scores[untouched]),
            "mse": mean_squared_error(scores, predicted),
            "mse_of_the_mean": float(scores.var()),
            "coverage": float(np.mean((low <= scores) & (scores <= high))),
        },
    }
    progress("Fitting to all photos", 0, 1)
    scorer, scale = builder.fit(np.arange(len(scores))), Scale.fit(raw, scores, scores)
    hashes, appearances = (photo.content_hash for photo in photos), (photo.appearance for photo in photos)
    return Model(scorer, scale, frozenset(hashes), card, frozenset(appearances))


def _widened(layers: Sequence[Layer]) -> list[Layer]:
    return [Layer(layer.summary.astype(np.float32), layer.grid.astype(np.float32)) for layer in layers]
