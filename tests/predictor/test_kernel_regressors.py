import numpy as np
import pytest
from scipy.stats import kendalltau
from sklearn.linear_model import Ridge
from sklearn.svm import NuSVR

from predictor.kernel_regressors import REGRESSORS, fit_each, fit_tuned

pytestmark = pytest.mark.database_free
TRAIN, OTHERS = np.arange(60), np.arange(60, 100)
REFERENCES = {"krr": lambda penalty: Ridge(penalty), "nu-svr": lambda c: NuSVR(kernel="linear", C=c, nu=0.5)}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    features = 5 + 3 * rng.normal(size=(100, 30))
    return features, 100 + features[:, :3].sum(axis=1) + 4 * rng.normal(size=100)


@pytest.mark.parametrize("name", REGRESSORS)
def test_each_fit_is_scikit_learns_on_the_features_themselves(name, data):
    features, scores = data
    gram, known = features @ features.T, scores[TRAIN]
    scaled = (features - features[TRAIN].mean(axis=0)) / np.sqrt(features[TRAIN].var(axis=0).sum())
    for fit in fit_each(REGRESSORS[name], gram[:60, :60], known):
        reference = REFERENCES[name](fit.setting).fit(scaled[TRAIN], (known - known.mean()) / known.std())
        assert fit(gram[60:, :60]) == pytest.approx(
            reference.predict(scaled[60:]) * known.std() + known.mean(), abs=0.05
        )


@pytest.mark.parametrize("name", REGRESSORS)
def test_tuning_takes_the_best_on_validation(name, data):
    features, scores = data
    gram = features @ features.T
    fits = fit_each(REGRESSORS[name], gram[:60, :60], scores[TRAIN])
    taus = {fit.setting: kendalltau(fit(gram[60:, :60]), scores[OTHERS]).statistic for fit in fits}
    assert (
        taus[fit_tuned(REGRESSORS[name], gram, scores, TRAIN, OTHERS).setting]
        == max(taus.values())
        > min(taus.values())
    )


@pytest.mark.parametrize("name", REGRESSORS)
def test_photos_that_look_alike_all_get_a_middling_score(name, data):
    scores, gram = data[1], np.ones((100, 100))
    predicted = fit_tuned(REGRESSORS[name], gram, scores, TRAIN, OTHERS)(gram[60:, :60])
    assert predicted == pytest.approx(np.full(40, scores[TRAIN].mean()), abs=scores.std() / 2)
