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
        (answers(5, 0), True, "excluded"),
        ([], True, "provisional"),
    ],
)
def test_the_papers_rule(given, has_left, standing):
    assert Gate().judge(given, has_left) == (standing, False)


def test_the_fairer_rules():
    drew_hard_images = answers(20, 0) + answers(24, 6, gold=False)
    verdicts = {rule: Gate(rule=rule).judge(drew_hard_images, True).standing for rule in ("paper", "gold", "sure")}
    assert verdicts == {"paper": "excluded", "gold": "trusted", "sure": "trusted"}
    for right in range(38, 50):
        surely_lower = stats.binomtest(right, 50, 0.9, alternative="less").pvalue <= 0.05
        assert Gate(rule="sure").passes(right, 50) != surely_lower


def test_honest_people_are_rarely_stopped_and_guessers_soon_are():
    assert np.mean([verdict.stop for verdict in simulated_verdicts(Gate(), 0.93, 300, people=1000)]) < 0.05
    assert np.mean([verdict.stop for verdict in simulated_verdicts(Gate(), 0.5, 20)]) > 0.95


@pytest.mark.parametrize("rule", ["paper", "sure"])
def test_the_exact_odds_match_a_simulation(rule):
    odds, verdicts = gate_odds(Gate(rule=rule), 0.88, 50), simulated_verdicts(Gate(rule=rule), 0.88, 50)
    assert odds.trusted == pytest.approx(np.mean([verdict.standing == "trusted" for verdict in verdicts]), abs=0.025)
    assert odds.stopped == pytest.approx(np.mean([verdict.stop for verdict in verdicts]), abs=0.015)


def test_the_odds_of_the_final_rule_are_the_binomials():
    assert gate_odds(Gate(), 0.93, 10).trusted == pytest.approx(0.93**10)
    assert gate_odds(Gate(), 0.93, 50).trusted == pytest.approx(stats.binom.cdf(4, 50, 0.07), abs=0.004)


def test_a_threshold_of_zero_stops_nobody():
    assert Gate(threshold=0).judge(answers(1, 40), True) == ("trusted", False)
