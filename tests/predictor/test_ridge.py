import tracemalloc

import numpy as np
import pytest
from sklearn import linear_model

from predictor.one_pass.ridge import PENALTIES, Ridge

pytestmark = pytest.mark.database_free


@pytest.mark.parametrize(("count", "width"), [(30, 80), (40, 40), (41, 40), (4500, 20)])
def test_weights_penalty_and_left_out_predictions_are_scikit_learns(count, width):
    rng = np.random.default_rng(count)
    features = (rng.normal(size=(count, 3)) @ rng.normal(size=(3, width)) + rng.normal(5, 1, (count, width))).astype(
        "f2"
    )
    targets = features[:, :4].sum(axis=1, dtype=float) + rng.normal(size=count) * 2
    wide = features.astype(float)
    scaled = (wide - wide.mean(axis=0)) / wide.std(axis=0) / np.sqrt(width)
    peer = linear_model.RidgeCV(PENALTIES, scoring="neg_mean_squared_error", store_cv_results=True).fit(scaled, targets)
    fit = Ridge(features).fit(targets)
    assert fit.penalty == peer.alpha_
    np.testing.assert_allclose(wide @ fit.weights + fit.intercept, peer.predict(scaled), atol=2e-3)
    others_mean = (targets.sum() - targets) / (count - 1)
    left_out = peer.cv_results_[:, PENALTIES.index(fit.penalty)]
    np.testing.assert_allclose(fit.left_out - targets.mean(), left_out - others_mean, atol=2e-3)


@pytest.mark.parametrize(("count", "width"), [(30, 80), (60, 10)])
def test_a_cluster_is_predicted_as_by_a_fit_without_it(count, width):
    rng = np.random.default_rng(count)
    clusters, targets = rng.integers(count // 2, size=count), rng.normal(size=count)
    features = rng.normal(size=(count, width))[clusters] + rng.normal(0, 0.1, (count, width))
    scaled = (features - features.mean(axis=0)) / features.std(axis=0) / np.sqrt(width)
    fit = Ridge(features.astype("f4")).fit(targets, clusters=clusters)
    for held in (clusters == key for key in set(clusters)):
        peer = linear_model.Ridge(fit.penalty).fit(scaled[~held], targets[~held])
        expected = peer.predict(scaled[held]) - targets[~held].mean() + targets.mean()
        np.testing.assert_allclose(fit.left_out[held], expected, atol=2e-3)


def test_on_pure_noise_left_out_predictions_are_not_ordered_backwards():
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(100, 12))
    agreements = [np.corrcoef(Ridge(rng.normal(size=(12, 8))).fit(its).left_out, its)[0, 1] for its in targets]
    assert abs(np.mean(agreements)) < 0.2


def test_100_000_photos_need_no_matrix_of_pairs():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(100_000, 16)).astype("f2")
    tracemalloc.start()
    fit = Ridge(features).fit(3 * features[:, 0].astype(float) + rng.normal(size=100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.weights[0] == pytest.approx(3, abs=0.02)
    assert peak < 100e6
