from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from predictor.concepts import storing
from predictor.concepts.choices import CRITERIA
from predictor.concepts.detector import Detector
from predictor.concepts.embedding import on_grid
from predictor.concepts.kernels import Kernel
from predictor.concepts.lasvm import Lasvm, Rules
from predictor.concepts.ranking import best_first, ndcg, varied

pytestmark = pytest.mark.database_free


@pytest.mark.parametrize(("criterion", "chosen"), [("gradient", 3), ("active", 4)])
def test_the_criterion_picks_the_negative_and_never_an_image_that_was_clicked_for_the_concept(criterion, chosen):
    vectors = np.array([[1], [-1], [2], [0.8], [0.1], [-0.5], [-2], [-3]], np.float32)
    svm = Lasvm.empty(Rules(10, Kernel(), 50), 1)
    for row, positive in ((0, True), (2, True), (1, False)):
        svm.learn(vectors[row], positive)  # f(x) = x
    Detector(svm, vectors, criterion, pool := deque(range(2, 8))).learn(0)
    assert [row for row in range(2, 8) if svm.knows(vectors[row], False)] == [chosen]
    assert chosen not in pool


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_storing_and_loading_midway_changes_no_bit(kernel, criterion):
    rng = np.random.default_rng(0)
    vectors = on_grid(rng.normal(size=(300, 96)))
    images, relevant = rng.integers(300, size=1200).tolist(), rng.random(1200) < 0.2

    def learned(stops):
        svm, pool = Lasvm.empty(Rules(1, Kernel(kernel), 40, half_life=100), 96), deque(maxlen=10)
        for at, image in enumerate(images):
            if at in stops:
                svm = storing.svm_of(storing.to_bytes(svm))
            Detector(svm, vectors, criterion, pool).learn(image) if relevant[at] else pool.append(image)
        assert len(svm.support) > 30
        assert np.array_equal(storing.expansion_of(storing.to_bytes(svm))(vectors), svm.expansion()(vectors))
        return storing.to_bytes(svm)

    assert learned(range(0, 1200, 37)) == learned(())


@given(st.integers(0, 1000), st.integers(2, 150))
def test_ndcg_is_scikit_learns(seed, count):
    rng = np.random.default_rng(seed)
    labels, scores = np.append(1.0, rng.random(count) < 0.3), rng.random(count + 1)
    theirs = [ndcg_score([labels], [scores], k=depth) for depth in (1, 10, 100)]
    assert ndcg(np.append(labels, np.nan), np.append(scores, 2), [1, 10, 100]) == pytest.approx(theirs)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30), st.integers(1, 40))
def test_the_first_of_a_ranking_are_those_of_a_stable_sort(scores, count):
    assert (
        best_first(np.array(scores), count).tolist() == sorted(range(len(scores)), key=lambda at: -scores[at])[:count]
    )


def test_a_varied_choice_shows_each_kind_of_photo_before_it_repeats_one():
    kinds = np.repeat(np.arange(6), [200, 100, 20, 20, 10, 10])
    vectors = on_grid(np.eye(16)[kinds] + np.random.default_rng(0).normal(0, 0.03, (len(kinds), 16)))
    assert sorted(kinds[varied(vectors, 6)]) == list(range(6))
