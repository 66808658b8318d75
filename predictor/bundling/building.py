"""A bundled model: an object head and ridge regression, measured by cross-validation and then fitted to all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from howhard.progress import Progress, silent
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.backbones import Layer
from predictor.bundling.boxes import Boxes, teacher_scores
from predictor.bundling.explaining import explained
from predictor.bundling.object_training import Examples, train_head
from predictor.bundling.tokens import photo_layers
from predictor.copies import recognised
from predictor.learning import Photo, ScoredPhoto
from predictor.metrics import kendall_tau, mean_squared_error, rank_agreement
from predictor.model import Model
from predictor.one_pass.learner import rank_targets
from predictor.one_pass.pooling import pool
from predictor.one_pass.ridge import floored
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.scale import Scale
from predictor.splits import folds_by_key, split_by_key

_SIZES = {"default": 182, "fast": 91}
_FAST_LAYERS = (7, 9, 12)
_OBJECT_HEADS_SHARE = {"default": 0.5, "fast": 0.8}
_TEACHERS_SHARE = 0.2
_PENALTY = 2.0
# Of the fast model's targets: what the ridge at the default's size gives. The rest is people's, or else the teacher's.
_TAUGHT_SHARE_OF_SCORED = 0.5
_TAUGHT_SHARE_OF_UNSCORED = 0.7


@dataclass(frozen=True)
class BundleData:
    photos: Sequence[ScoredPhoto]
    boxes: Sequence[Boxes]
    classes: int
    teaching_boxes: Sequence[Boxes]
    """Of other scored images. The teacher learns from them alone, so it is outside every fold."""
    teaching_scores: np.ndarray
    unscored: Sequence[Photo] = ()
    """Further photos for the fast model, none of which looks like one of `photos`."""
    unscored_boxes: Sequence[Boxes] = ()


def spec_of(quality: str, backbone: BackboneSpec) -> BackboneSpec:
    layers = _FAST_LAYERS if quality == "fast" and backbone.backbone == DEFAULT_BACKBONE else ()
    return replace(backbone, size=_SIZES[quality], layers=layers, oversampling=1)


class Builder:
    """Its rows are the scored photos, and then the unscored ones."""

    def __init__(
        self, data: BundleData, quality: str, backbone: BackboneSpec, cache_dir: Path, device: str, progress: Progress
    ) -> None:
        photos, boxes = [*data.photos, *data.unscored], [*data.boxes, *data.unscored_boxes]
        self.quality, self.spec = quality, spec_of(quality, backbone)
        self.scores = np.array([photo.score for photo in data.photos])
        if quality == "fast":
            self.larger = _pooled(photo_layers(photos, spec_of("default", backbone), cache_dir, device, progress))
        self.layers = photo_layers(photos, self.spec, cache_dir, device, progress)
        mirrored = photo_layers(photos, self.spec, cache_dir, device, progress, mirrored=True)
        progress("Learning from boxes", 0, 1)
        self.pooled = _pooled(self.layers)
        self.examples = Examples.of(self.layers + mirrored, boxes + [each.mirrored() for each in boxes], data.classes)
        self.teacher = teacher_scores(data.teaching_boxes, data.teaching_scores, boxes, data.classes)

    def fit(self, rows: np.ndarray) -> OnePassScorer:
        """A scorer from the scores at `rows` alone. Other scored photos only set the units of the inputs and facts."""
        targets = rank_targets(self.scores[rows])
        for_ridge = _mix(targets, self.teacher[rows], _TEACHERS_SHARE)
        if self.quality == "fast":
            weights, intercept = _ridge(self.larger[rows], for_ridge)
            taught, unscored = self.larger @ weights + intercept, np.arange(len(self.scores), len(self.layers))
            of_unscored = _mix(self.teacher[unscored], taught[unscored], _TAUGHT_SHARE_OF_UNSCORED)
            targets = for_ridge = np.append(_mix(targets, taught[rows], _TAUGHT_SHARE_OF_SCORED), of_unscored)
            rows = np.append(rows, unscored)
        both_ways = np.append(rows, rows + len(self.layers))
        head = train_head(self.examples, both_ways, np.tile(targets, 2), np.tile(self.teacher[rows], 2))
        (weights, intercept), share = _ridge(self.pooled[rows], for_ridge), _OBJECT_HEADS_SHARE[self.quality]
        extractor = FeatureExtractor(self.spec, head)
        return OnePassScorer(extractor, np.append((1 - share) * weights, share), (1 - share) * intercept)

    def vectors(self, scorer: OnePassScorer, rows: np.ndarray) -> np.ndarray:
        return np.concatenate([scorer.extractor(_widened(self.layers[row])) for row in rows]).astype(np.float16)


def build(
    data: BundleData,
    quality: str,
    backbone: BackboneSpec,
    cache_dir: Path,
    origin: Mapping[str, Any],
    folds: int = 10,
    device: str = "auto",
    progress: Progress = silent,
) -> Model:
    photos = recognised(data.photos, cache_dir, progress)
    builder = Builder(data, quality, backbone, cache_dir, device, progress)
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
        "quality": quality,
        "backbone": backbone.backbone,
        "regressor": "ridge regression and an object head",
        "photos": len(scores),
        "unscored_photos": len(data.unscored),
        "cross_validation": {
            "folds": folds,
            **rank_agreement(raw, scores),
            "tau_of_the_ridge": kendall_tau(raw - _OBJECT_HEADS_SHARE[quality] * heads, scores),
            "tau_of_the_object_head": kendall_tau(heads, scores),
            "test_quarter": rank_agreement(raw[untouched], scores[untouched]),
            "mse": mean_squared_error(scores, predicted),
            "mse_of_the_mean": float(scores.var()),
            "coverage": float(np.mean((low <= scores) & (scores <= high))),
        },
    }
    progress("Fitting to all photos", 0, 1)
    scorer, scale = builder.fit(np.arange(len(scores))), Scale.fit(raw, scores, scores)
    known = [*photos, *data.unscored]
    hashes, appearances = (photo.content_hash for photo in known), (photo.appearance for photo in known)
    model = Model(scorer, scale, frozenset(hashes), card, frozenset(appearances))
    return explained(model, builder.pooled[: len(scores)], data.boxes, clusters)


def _ridge(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights and intercept. With one penalty, a plain solve is several times as quick as training's `Ridge`."""
    wide = features.astype(np.float32)
    gain = features.shape[1] ** -0.5 / floored(wide.std(axis=0))
    fitted = Ridge(_PENALTY, copy_X=False).fit(wide * gain, targets)
    return (fitted.coef_ * gain).astype(float), float(fitted.intercept_)


def _mix(first: np.ndarray, second: np.ndarray, share_of_second: float) -> np.ndarray:
    return first + share_of_second * (second - first)


def _pooled(layers: Sequence[Sequence[Layer]]) -> np.ndarray:
    return np.concatenate([pool(_widened(each)) for each in layers]).astype(np.float16)


def _widened(layers: Sequence[Layer]) -> list[Layer]:
    return [Layer(layer.summary.astype(np.float32), layer.grid.astype(np.float32)) for layer in layers]
