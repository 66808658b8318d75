"""Who is trusted. Pure functions of a person's answers.

The paper trusts those whose accuracy is above a threshold, which turns down many honest people by bad luck. The default
rule asks instead which is likelier: that the person is a little better than the threshold, or clearly worse. Stopping
early is left to Wald's sequential test, which weighs the first of those against guessing.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple

from scipy.special import bdtr, xlogy

GUESSING = 0.5
STOP_AT_ODDS = 50
"""By Ville's inequality, at most 1 in this many honest people is ever stopped."""
SURE_AT = 0.05


class Answer(NamedTuple):
    correct: bool
    gold: bool


class Record(NamedTuple):
    """All that the gate needs to know of the answers so far."""

    answers: int = 0
    right: int = 0
    gold: int = 0
    gold_right: int = 0
    stopped: bool = False


class Verdict(NamedTuple):
    standing: Literal["provisional", "trusted", "excluded"]
    stop: bool = False


@dataclass(frozen=True)
class Gate:
    threshold: float = 0.9
    qualifying: int = 10
    """No final rule decides on fewer answers."""
    rule: str = "evidence"

    @property
    def honest_accuracy(self) -> float:
        """93% at the paper's threshold."""
        return self.threshold + 0.3 * (1 - self.threshold)

    @property
    def careless_accuracy(self) -> float:
        """80% at the paper's threshold: odds of 4 to 1 where the threshold's are 9 to 1."""
        return 4 * self.threshold / (4 * self.threshold + 9 * (1 - self.threshold))

    def judge(self, answers: Sequence[Answer], has_left: bool) -> Verdict:
        """`answers` are those after practice, in order. Until a person has left, more answers can still redeem them."""
        return self.verdict(reduce(self.after, answers, Record()), has_left)

    def after(self, record: Record, answer: Answer) -> Record:
        answers, right = record.answers + 1, record.right + answer.correct
        stopped = record.stopped or (not answer.correct and bool(self.is_guessing(right, answers - right)))
        gold_right = record.gold_right + (answer.gold and answer.correct)
        return Record(answers, right, record.gold + answer.gold, gold_right, stopped)

    def verdict(self, record: Record, has_left: bool) -> Verdict:
        if record.stopped:
            return Verdict("excluded", stop=True)
        if record.answers < self.qualifying:
            return Verdict("provisional")
        on_gold = self.rule == "gold" and record.gold >= self.qualifying
        if self.passes(record.gold_right, record.gold) if on_gold else self.passes(record.right, record.answers):
            return Verdict("trusted")
        return Verdict("excluded" if has_left else "provisional")

    def passes(self, right: int, answers: int) -> bool:
        if self.rule == "evidence":
            honest, careless = (
                xlogy(right, accuracy) + xlogy(answers - right, 1 - accuracy)
                for accuracy in (self.honest_accuracy, self.careless_accuracy)
            )
            return bool(honest > careless)
        if self.rule == "sure":
            return bool(bdtr(right, answers, self.threshold) > SURE_AT)
        return right / answers > self.threshold

    def is_guessing(self, right: Any, wrong: Any) -> Any:
        """Whether the sequential test stops at these counts, which may be arrays. The paper has no such test."""
        honest = max(self.honest_accuracy, GUESSING)
        log_odds = right * math.log(GUESSING / honest) + wrong * math.log((1 - GUESSING) / (1 - honest))
        return log_odds >= (math.inf if self.rule == "replicate" else math.log(STOP_AT_ODDS))
