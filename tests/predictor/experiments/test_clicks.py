import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import ndcg_score
from sklearn.svm import SVC

from predictor.concepts.embedding import on_grid
from predictor.concepts.relevance import Relevance
from predictor.experiments.clicks.methods import Bench
from predictor.experiments.clicks.stream import emulate, from_log
from predictor.experiments.material import LoggedClick
from predictor.experiments.settings import Clicks

pytestmark = pytest.mark.database_free
RNG = np.random.default_rng(0)
LABELS = np.eye(4)[RNG.integers(4, size=4000)]
DIFFICULTY = RNG.normal(size=4000)


def test_the_emulator_has_a_heavy_tail_rare_wrong_clicks_and_a_liking_for_easy_images():
    right = LABELS[:, 0] == 1
    counts = emulate(LABELS, DIFFICULTY, np.random.default_rng(1)).counts(0, 4000)
    assert np.sort(counts[right])[-right.sum() // 10 :].sum() > 0.4 * counts[right].sum()
    assert np.count_nonzero(counts[~right]) == np.count_nonzero(counts[right])
    assert right[counts >= 5].mean() > 0.98 and right[counts == 1].mean() < 0.3
    assert stats.kendalltau(counts[right], DIFFICULTY[right]).statistic < -0.3
    blind = emulate(LABELS, None, np.random.default_rng(1)).counts(0, 4000)
    assert abs(stats.kendalltau(blind[right], DIFFICULTY[right]).statistic) < 0.06


def test_thinning_drops_the_least_clicked_images_whole():
    stream = emulate(LABELS, DIFFICULTY, rng := np.random.default_rng(1))
    thinned = stream.most_clicked(0, 0.25, rng)
    before, after = stream.counts(0, 4000), thinned.counts(0, 4000)
    dropped = np.flatnonzero(before != after)
    assert np.count_nonzero(after) == np.ceil(np.count_nonzero(before) / 4)
    assert before[dropped].max() <= after[after > 0].min() and not np.isin(thinned.images, dropped).any()


def test_a_log_gives_one_click_a_count_and_none_on_held_out_photos():
    log = [LoggedClick("a", "cats", 3), LoggedClick("b", "cat and dog", 2), LoggedClick("held out", "cat", 9)]
    stream = from_log(log, ["a", "b"], [Relevance(["cat"]), Relevance(["dog"])], np.random.default_rng(0))
    assert [stream.counts(column, 2).tolist() for column in (0, 1)] == [[3, 2], [0, 2]]


@pytest.mark.parametrize("fuzzy", [False, True])
def test_the_batch_svms_are_plain_svcs_and_online_comes_near(fuzzy):
    rng = np.random.default_rng(2)
    vectors = on_grid(np.pad(LABELS[:800], ((0, 0), (0, 20))) + rng.normal(0, 0.6, (800, 24)))
    bench = Bench(vectors[:400], vectors[400:], LABELS[400:800], Clicks(fuzzy_c=0.1, standard_c=0.1))
    stream = emulate(LABELS[:400], None, rng)
    clicked = np.unique(stream.images)
    counts = stream.counts(0, 400)[clicked]
    weights = np.where(counts > 0, counts if fuzzy else 1, 0.0)
    weights[counts == 0] = weights.sum() / np.sum(counts == 0)
    theirs = SVC(kernel="linear", C=0.1).fit(vectors[clicked], counts > 0, weights).decision_function(vectors[400:])
    expected = ndcg_score([LABELS[400:800, 0]], [theirs], k=100)
    assert bench.batch(stream, 0, fuzzy)[-1] == pytest.approx(expected, abs=0.005)
    first, last = bench.online(stream, 0, "random", marks=[1])[:, -1]
    assert first < last and last > expected - 0.06
