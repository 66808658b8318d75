"""Each photo's features and predicted difficulty, by way of the predictor's cache."""

from typing import cast

import numpy as np

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.copies import MIN_PHOTOS, clusters_of
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.model import Model
from predictor.one_pass.learner import fit_afresh, pooled_features, rank_targets
from predictor.one_pass.ridge import floored
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.splits import folds_by_key
from predictor.weights import pin

FOLDS = 5


def unit_features(data: LabelledPhotos, backbone: str, train: np.ndarray, context: RunContext) -> np.ndarray:
    """The pooled layers, standardised by the training photos, at unit length."""
    features = pooled_features(data.photos, backbone, *context)[0].astype(np.float32)
    features = (features - features[train].mean(axis=0)) / floored(features[train].std(axis=0))
    return features / np.linalg.norm(features, axis=1, keepdims=True).clip(1e-9)


def predicted_difficulty(data: LabelledPhotos, backbone: str, context: RunContext) -> tuple[np.ndarray, str]:
    """Each photo's difficulty by a model that did not learn from it, and which model that was."""
    scores, clusters = data.scores, np.array(clusters_of(data.photos))
    scored, bundled = np.isfinite(scores), Model.load()
    seen = bundled.count_known(data.photos)
    if not seen and scored.sum() < max(MIN_PHOTOS, len(scores) / 2):
        scorer = cast(OnePassScorer, bundled.scorer)
        vectors = scorer.extractor.matrix(data.photos, *context)
        return scorer(vectors), "the bundled model"
    if scored.sum() < MIN_PHOTOS:
        raise HowhardError(
            f"the bundled model learned from {seen:,} of these photos; import the study's scores, so that "
            "difficulty can be predicted out of fold"
        )
    extractor = FeatureExtractor(pin(BackboneSpec(backbone)))
    vectors = extractor.matrix(data.photos, *context)
    fold_of, predicted = folds_by_key(clusters.tolist(), FOLDS), np.empty(len(scores))
    for fold in range(FOLDS):
        context.progress("Predicting difficulty out of fold", fold, FOLDS)
        learning = scored & (fold_of != fold)
        scorer, _ = fit_afresh(extractor, vectors[learning], rank_targets(scores[learning]), clusters[learning])
        predicted[fold_of == fold] = scorer(vectors[fold_of == fold])
    return predicted, f"ridge regression on the study's own scores, out of {FOLDS} folds"
