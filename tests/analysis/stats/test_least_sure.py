from collections import Counter

import numpy as np
import pandas as pd
import pytest

from analysis.stats.adaptive import least_sure

pytestmark = pytest.mark.database_free

NONE = pd.Series(dtype=int)


def scored(scores, answers):
    """As the model would report images with an SD of 0.3 and noise of 0.25."""
    table = pd.DataFrame({"image": [f"i{n}" for n in range(len(scores))], "score": scores, "answers": answers})
    return table.assign(standard_error=(1 / 0.3**2 + table["answers"] / 0.25**2) ** -0.5)


def test_the_image_with_fewest_answers_catches_up_first():
    assert least_sure(scored([7, 7, 7], [6, 2, 6]), NONE, 3) == ["i1"] * 3


def test_answers_on_their_way_count():
    assert least_sure(scored([7, 7], [2, 3]), pd.Series({"i0": 4, "elsewhere": 9}), 2) == ["i1"] * 2


def test_an_image_whose_rank_is_plain_gets_fewer():
    given = Counter(least_sure(scored([*np.linspace(6.8, 7.2, 9), 9], 2), NONE, 40))
    assert given.total() == 40
    assert given["i9"] < given["i4"]


def test_ties_are_shared_whatever_the_order_of_rows():
    scores = scored([7] * 5, 2)
    assert set(Counter(least_sure(scores, NONE, 10)).values()) == {2}
    assert least_sure(scores[::-1], NONE, 3) == least_sure(scores, NONE, 3)


def test_one_candidate_or_none():
    assert least_sure(scored([7], 1), NONE, 2) == ["i0", "i0"]
    assert least_sure(scored([], []), NONE, 2) == least_sure(scored([7], 1), NONE, 0) == []


def test_an_image_that_cleaning_left_without_a_score_comes_first():
    assert least_sure(scored([6.9, np.nan, 7.1], [3, np.nan, 3]), NONE, 2) == ["i1"] * 2
