"""Who is trusted. Pure functions of a person's answers.

The final rule is the paper's: accuracy above the threshold. Applied to the first ten answers it would turn away half
of the people who are right 93% of the time, so stopping early is left to Wald's sequential test, which weighs
"this person guesses" against "this person is a little better than the threshold".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtr

GUESSING = 0.5
STOP_AT_ODDS = 50
"""By Ville's inequality, at most 1 in this many honest people is ever stopped."""
SURE_AT = 0.05


class Answer(NamedTuple):
    correct: bool
    gold: bool


class Verdict(NamedTuple):
    standing: Literal["provisional", "trusted", "excluded"]
    stop: bool = False


@dataclass(frozen=True)
class Gate:
    threshold: float = 0.9
    qualifying: int = 10
    rule: str = "paper"

    @property
    def honest_accuracy(self) -> float:
        """93% at the paper's threshold."""
        return self.threshold + 0.3 * (1 - self.threshold)

    def judge(self, answers: Sequence[Answer], has_left: bool) -> Verdict:
        """`answers` are those after practice, in order. Until a person has left, more answers can still redeem them."""
        right = np.array([answer.correct for answer in answers], dtype=bool)
        if self.is_guessing(right.cumsum(), (~right).cumsum()).any():
            return Verdict("excluded", stop=True)
        judged = [answer.correct for answer in answers if answer.gold or self.rule != "gold"]
        if len(answers) >= self.qualifying and judged and self.passes(sum(judged), len(judged)):
            return Verdict("trusted")
        return Verdict("excluded" if has_left and answers else "provisional")

    def passes(self, right: int, answers: int) -> bool:
        if self.rule == "sure":
            return bool(bdtr(right, answers, self.threshold) > SURE_AT)
        return right / answers > self.threshold

    def is_guessing(self, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """For each pair of counts, whether the sequential test stops there."""
        honest = max(self.honest_accuracy, GUESSING)
        log_odds = right * math.log(GUESSING / honest) + wrong * math.log((1 - GUESSING) / (1 - honest))
        return log_odds >= math.log(STOP_AT_ODDS)
