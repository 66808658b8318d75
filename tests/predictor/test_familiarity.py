import numpy as np
import pytest

from predictor.familiarity import Familiarity

pytestmark = pytest.mark.database_free
RNG = np.random.default_rng(0)
MIXING = RNG.normal(size=(5, 200))


def drawn(count):
    return RNG.normal(size=(count, 5)) @ MIXING + RNG.normal(3, 0.5, (count, 200))


@pytest.mark.parametrize("count", [30, 600])
def test_few_new_rows_of_the_same_kind_are_marked_and_all_that_break_its_pattern(count):
    familiarity, new = Familiarity.fit(drawn(count)), drawn(2000)
    assert familiarity.is_unfamiliar(new).mean() < 0.05
    assert familiarity.is_unfamiliar(RNG.permuted(new, axis=0)).mean() > 0.99  # each feature is in its usual range
    assert familiarity.is_unfamiliar(np.full(200, np.nan))


def test_features_that_never_vary_still_tell():
    familiarity = Familiarity.fit(np.ones((12, 8)))
    assert familiarity.is_unfamiliar(np.array([[1.0] * 8, [2.0] * 8])).tolist() == [False, True]
