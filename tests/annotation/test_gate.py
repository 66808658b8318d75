import numpy as np
import pytest
from scipy import stats

from annotation.collecting.gate import Answer, Gate
from annotation.collecting.gate_odds import gate_odds

pytestmark = pytest.mark.database_free


def answers(right, wrong, gold=True):
    return [Answer(True, gold)] * right + [Answer(False, gold)] * wrong


def simulated_verdicts(gate, accuracy, count, people=3000):
    outcomes = np.random.default_rng(0).random((people, count)) < accuracy
    return [gate.judge([Answer(bool(right), True) for right in person], has_left=True) for person in outcomes]


@pytest.mark.parametrize(
    ("given", "has_left", "standing"),
    [
        (answers(9, 0), False, "provisional"),
        (answers(10, 0), False, "trusted"),
        (answers(18, 2), False, "provisional"),
        (answers(18, 2), True, "excluded"),  # exactly 90% is not above it
        (answers(19, 2), True, "trusted"),
        (answers(10, 0) + answers(0, 2, gold=False), True, "excluded"),
        (answers(5, 0), True, "provisional"),
        ([], True, "provisional"),
    ],
)
def test_the_papers_rule(given, has_left, standing):
    assert Gate(rule="paper").judge(given, has_left) == (standing, False)


def test_the_fairer_rules():
    drew_hard_images = answers(20, 0) + answers(24, 6, gold=False)
    verdicts = {rule: Gate(rule=rule).judge(drew_hard_images, True).standing for rule in ("paper", "gold", "sure")}
    assert verdicts == {"paper": "excluded", "gold": "trusted", "sure": "trusted"}
    for right in range(38, 50):
        surely_lower = stats.binomtest(right, 50, 0.9, alternative="less").pvalue <= 0.05
        assert Gate(rule="sure").passes(right, 50) != surely_lower


def test_the_default_rule_is_the_likelihood_ratio_of_93_against_80():
    for count in range(10, 301, 7):
        right = np.arange(count + 1)
        likelier = stats.binom.logpmf(right, count, 0.93) > stats.binom.logpmf(right, count, 0.8)
        assert [Gate().passes(each, count) for each in right] == list(likelier)


@pytest.mark.parametrize("count", [50, 94, 300])
def test_the_default_rule_keeps_careful_people_and_turns_down_careless_ones(count):
    assert gate_odds(Gate(), 0.93, count).trusted >= 0.92
    assert gate_odds(Gate(), 0.8, count).trusted <= 0.15


@pytest.mark.parametrize("threshold", [0.5, 0.75, 0.9, 0.99])
def test_the_default_rule_trusts_whoever_the_threshold_alone_would(threshold):
    assert all(Gate(threshold).passes(right, 200) for right in range(int(200 * threshold) + 1, 201))
    assert not Gate(threshold).passes(int(200 * Gate(threshold).careless_accuracy), 200)


def test_the_least_accuracy_that_passes():
    assert [Gate().least_accuracy(count) for count in (50, 94, 300)] == [44 / 50, 83 / 94, 263 / 300]
    assert Gate(rule="paper").least_accuracy(50) == 46 / 50


def test_the_papers_own_gate_stops_nobody():
    slow_start = answers(0, 4) + answers(96, 0)
    assert Gate(rule="replicate").judge(slow_start, True) == ("trusted", False)
    assert Gate(rule="paper").judge(slow_start, True) == ("excluded", True)


@pytest.mark.parametrize("rule", ["evidence", "paper", "replicate", "gold", "sure"])
def test_no_rule_decides_on_too_little(rule):
    def standing(given):
        return Gate(rule=rule).judge(given, has_left=True).standing

    assert standing(answers(24, 0, gold=False)) == "trusted"
    assert standing(answers(1, 0) + answers(16, 7, gold=False)) == "excluded"
    assert standing(answers(0, 1) + answers(23, 0, gold=False)) == "trusted"
    assert standing(answers(6, 0)) == standing(answers(1, 0)) == standing(answers(2, 1)) == "provisional"


def test_honest_people_are_rarely_stopped_and_guessers_soon_are():
    assert np.mean([verdict.stop for verdict in simulated_verdicts(Gate(), 0.93, 300, people=1000)]) < 0.05
    assert np.mean([verdict.stop for verdict in simulated_verdicts(Gate(), 0.5, 20)]) > 0.95


@pytest.mark.parametrize("rule", ["evidence", "paper", "replicate", "sure"])
def test_the_exact_odds_match_a_simulation(rule):
    odds, verdicts = gate_odds(Gate(rule=rule), 0.88, 50), simulated_verdicts(Gate(rule=rule), 0.88, 50)
    assert odds.trusted == pytest.approx(np.mean([verdict.standing == "trusted" for verdict in verdicts]), abs=0.025)
    assert odds.stopped == pytest.approx(np.mean([verdict.stop for verdict in verdicts]), abs=0.015)


def test_the_odds_of_the_final_rule_are_the_binomials():
    assert gate_odds(Gate(rule="paper"), 0.93, 10).trusted == pytest.approx(0.93**10)
    assert gate_odds(Gate(rule="replicate"), 0.93, 50)[:2] == pytest.approx((0, stats.binom.cdf(4, 50, 0.07)))


def test_a_threshold_of_zero_stops_nobody():
    assert Gate(threshold=0).judge(answers(1, 40), True) == ("trusted", False)
