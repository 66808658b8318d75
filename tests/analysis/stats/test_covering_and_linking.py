import numpy as np
import pytest
from scipy import stats

from analysis.stats.covering import covering_order
from analysis.stats.linking import fit_link
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free


def test_the_choice_has_the_collections_mix_and_a_larger_one_goes_on_from_a_smaller():
    rng = np.random.default_rng(0)
    scene = np.repeat(np.arange(4), [300, 180, 60, 60])
    embeddings, difficulty = np.eye(16)[scene] + 0.05 * rng.standard_normal((600, 16)), rng.random(600)
    chosen = covering_order(embeddings, difficulty, 40)
    assert len(set(chosen)) == 40
    assert np.bincount(scene[chosen]) == pytest.approx([20, 12, 4, 4], abs=1)
    assert np.histogram(stats.rankdata(difficulty)[chosen], 4, (0, 600))[0] == pytest.approx([10] * 4, abs=1)
    assert covering_order(embeddings, difficulty, 20) == chosen[:20]
    after_ten_alike = covering_order(embeddings, difficulty, 20, kept=10)
    assert after_ten_alike[:10] == list(range(10))
    assert np.bincount(scene[after_ten_alike]) == pytest.approx([10, 6, 2, 2], abs=1)
    assert sorted(covering_order(np.ones((5, 3)), np.ones(5), 9)) == list(range(5))


def test_the_link_is_the_regression_line_and_its_interval_holds_nine_in_ten():
    rng = np.random.default_rng(0)
    predicted = rng.normal(3, 0.3, 5400)
    measured = 6 + 0.4 * predicted + rng.exponential(0.1, 5400)
    link, line = fit_link(predicted[:400], measured[:400]), stats.linregress(predicted[:400], measured[:400])
    assert (link.slope, link.intercept, link.correlation) == pytest.approx((line.slope, line.intercept, line.rvalue))
    _, low, high = link(predicted[400:])
    assert np.mean((low <= measured[400:]) & (measured[400:] <= high)) == pytest.approx(0.9, abs=0.03)
    for first, second, cause in (
        (predicted[:19], measured[:19], "needs 20 photos"),
        (predicted[:400], -measured[:400], "do not clearly follow"),
        (predicted[:400], measured[400:800], "do not clearly follow"),
        (np.ones(30), measured[:30], "do not clearly follow"),
    ):
        with pytest.raises(HowhardError, match=cause):
            fit_link(first, second)
