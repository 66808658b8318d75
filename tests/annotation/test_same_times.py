import numpy as np
import pytest

from annotation.importing.same_times import are_same_times

pytestmark = pytest.mark.database_free


def test_on_a_clock_of_whole_seconds_two_people_are_not_one_and_a_copy_still_is():
    rng = np.random.default_rng(0)
    seconds = 2 * np.exp(rng.normal(0, 0.3, 300) + rng.normal(0, 0.15, (2, 300)))
    first, second = (list(enumerate(1000 * np.ceil(times))) for times in seconds)
    assert sum(mine == theirs for mine, theirs in zip(first, second, strict=True)) > 150
    assert not are_same_times(first, second)
    assert are_same_times(first, first)
