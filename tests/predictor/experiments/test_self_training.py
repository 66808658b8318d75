from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC

from predictor.experiments.self_training import HEURISTICS, TRUE_LABELS, Pool, Problem

pytestmark = pytest.mark.database_free


@pytest.fixture(scope="module")
def planted():
    """An easy photo shows its class clearly, and a hard one not at all."""
    rng = np.random.default_rng(0)
    labels, hardness = (np.arange(1200) % 5 == 0).astype(float), rng.random(1200)
    features = rng.normal(size=(1200, 30)).astype("f")
    features[:, 0] += (2 * labels - 1) * 5 * (1 - hardness)
    train, test = features[:600], features[600:]
    pool = Pool(hardness[:600], hardness[:600], rng.random(600), 100, np.zeros(600))
    return Problem(train @ train.T, train @ test.T, labels[:600], labels[600:], pool, np.arange(40), 1.0), train, test


def test_each_heuristic_takes_what_the_paper_says():
    pool = Pool(*np.array([[3, 0, 2, 1], [0, 3, 2, 1], [2, 3, 0, 1]]), 2, confidence=np.array([0.5, 0.9, 0.1, 0.2]))
    assert {name: order(pool)[0] for name, order in HEURISTICS.items()} == {
        "RAND": 2,
        "GTdifficulty": 1,
        "PRdifficulty": 0,
        "HIconfidence": 1,
        "LOconfidence": 2,
        "LOconfidence+PRdifficulty": 3,
    }


def test_the_start_and_the_true_label_control_are_plain_linear_svms(planted):
    problem, train, test = planted
    precisions, counts = problem.grow("RAND" + TRUE_LABELS, [40, 80, 120], balanced=False)
    added = 40 + np.argsort(problem.pool.luck[40:])[:80]
    for rows, found in ((np.arange(40), precisions[0]), (np.r_[:40, added], precisions[2])):
        decisions = SVC(kernel="linear").fit(train[rows], problem.labels[rows]).decision_function(test)
        assert found == pytest.approx(average_precision_score(problem.test_labels, decisions), abs=2e-3)
    assert counts[[1, 2]].tolist() == [0, 0]
    assert counts.sum() == 80


def test_easy_photos_get_right_labels_and_doubtful_ones_wrong(planted):
    wrong = {name: planted[0].grow(name, [40, 80, 120], False)[1][[1, 2]].sum() for name in HEURISTICS}
    assert wrong["GTdifficulty"] <= 2 < wrong["RAND"] < wrong["LOconfidence"]


@pytest.mark.parametrize("heuristic", HEURISTICS)
def test_balanced_selection_keeps_the_share_of_positives(planted, heuristic):
    assert planted[0].grow(heuristic, [40, 80, 120], balanced=True)[1][[1, 3]].sum() == 16


def test_the_pools_true_labels_have_no_say(planted):
    problem = planted[0]
    hidden = replace(problem, labels=np.r_[problem.labels[:40], 1 - problem.labels[40:]])
    for balanced in (False, True):
        assert hidden.grow("RAND", [40, 120], balanced)[0] == problem.grow("RAND", [40, 120], balanced)[0]
