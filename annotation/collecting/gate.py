"""Who is trusted. Pure functions of a person's answers.

The paper trusts those whose accuracy is above a threshold, which turns down many honest people by bad luck. The default
rule asks instead which is likelier: that the person is a little better than the threshold, or clearly worse. Stopping
early is left to Wald's sequential test, which weighs the first of those against guessing.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from scipy.special import bdtr, xlogy

GUESSING = 0.5
STOP_AT_ODDS = 50
"""By Ville's inequality, at most 1 in this many honest people is ever stopped."""
SURE_AT = 0.05
ALWAYS_YES, HONEST_YES = 0.97, 0.4
"""The shares of Yes, on questions that are only assumed to be No, of someone who does not look and at most of someone
who does."""
DOUBT_YES_AT_ODDS, STOP_YES_AT_ODDS = 10, 1000


class Answer(NamedTuple):
    correct: bool | None
    """None where the true answer is not established."""
    gold: bool
    is_yes: bool = False


class Record(NamedTuple):
    """All that the gate needs to know of the answers so far."""

    answers: int
    graded: int
    right: int
    gold: int
    gold_wrong: int
    stopped: bool
    always_yes: bool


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

    @property
    def stops_early(self) -> bool:
        """The paper's own gate does not."""
        return self.rule != "replicate"

    def least_accuracy(self, answers: int) -> float:
        """That passes the final rule on so many answers."""
        return bisect_left(range(answers), True, key=lambda right: self.passes(right, answers)) / answers

    def judge(self, answers: Sequence[Answer], has_left: bool) -> Verdict:
        """`answers` are those after practice, in order. Until a person has left, more answers can still redeem them."""
        return self.verdict(self.record(answers), has_left)

    def record(self, answers: Sequence[Answer]) -> Record:
        right = wrong = gold = gold_wrong = 0
        stopped, yes_odds = False, 0.0
        for answer in answers:
            gold += answer.gold
            if answer.correct is None:
                yes_odds += math.log(ALWAYS_YES / HONEST_YES if answer.is_yes else (1 - ALWAYS_YES) / (1 - HONEST_YES))
                stopped |= self.stops_early and yes_odds >= math.log(STOP_YES_AT_ODDS)
            elif answer.correct:
                right += 1
            else:
                wrong, gold_wrong = wrong + 1, gold_wrong + answer.gold
                stopped |= bool(self.is_guessing(right, wrong))
        always_yes = yes_odds >= math.log(DOUBT_YES_AT_ODDS)
        return Record(len(answers), right + wrong, right, gold, gold_wrong, stopped, always_yes)

    def verdict(self, record: Record, has_left: bool) -> Verdict:
        """An answer that cannot be graded has the benefit of the doubt."""
        if record.stopped:
            return Verdict("excluded", stop=True)
        if record.answers < self.qualifying:
            return Verdict("provisional")
        on_gold = self.rule == "gold" and record.gold >= self.qualifying
        judged, wrong = (record.gold, record.gold_wrong) if on_gold else (record.answers, record.graded - record.right)
        if self.passes(judged - wrong, judged) and not record.always_yes:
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
        """Whether the sequential test stops at these counts, which may be arrays."""
        honest = max(self.honest_accuracy, GUESSING)
        log_odds = right * math.log(GUESSING / honest) + wrong * math.log((1 - GUESSING) / (1 - honest))
        return log_odds >= (math.log(STOP_AT_ODDS) if self.stops_early else math.inf)
