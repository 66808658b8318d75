import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from predictor.scale import Scale

pytestmark = pytest.mark.database_free


def log_normal(rng, count):
    """Raw values, and scores whose log is half the raw value plus noise of SD 0.4."""
    raw = rng.normal(size=count)
    return raw, np.exp(raw / 2 + rng.normal(0, 0.4, count))


def test_score_percentile_and_interval_are_those_of_the_planted_distribution():
    raw, scores = log_normal(np.random.default_rng(0), 40_000)
    at = np.array([-1.5, 0, 1.5])
    score, percentile, low, high = Scale.fit(7 * raw + 3, scores, scores)(7 * at + 3)
    planted = stats.lognorm(0.4, scale=np.exp(at / 2))
    np.testing.assert_allclose([score, low, high], [planted.mean(), *planted.interval(0.9)], rtol=0.025)
    np.testing.assert_allclose(percentile, 100 * stats.norm.cdf(at), atol=1)


@pytest.mark.parametrize("count", [9, 30, 50, 300])
def test_the_interval_holds_nine_in_ten_new_scores(count):
    rng, held = np.random.default_rng(count), []
    for _ in range(60):
        (raw, scores), (new_raw, new) = log_normal(rng, count), log_normal(rng, 500)
        _, _, low, high = Scale.fit(raw, scores, scores)(new_raw)
        held.append(np.mean((low <= new) & (new <= high)))
    assert 0.86 < np.mean(held) < 0.94


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 4)), min_size=3, max_size=45))
def test_the_order_is_kept_whatever_the_ties_and_however_bad_the_fit(pairs):
    raw, scores = np.array(pairs, float).T
    score, percentile, low, high = Scale.fit(raw, scores, np.append(scores, 5))(np.linspace(-4, 4, 99))
    assert (np.diff(score) > 0).all()
    assert ((low <= score) & (score <= high) & (percentile >= 0) & (percentile <= 100)).all()
