"""The exact chances that the gate gives a person who is right with a fixed probability."""

from typing import NamedTuple

import numpy as np

from annotation.collecting.gate import Gate


class Odds(NamedTuple):
    stopped: float
    """Stopped early by the sequential test."""
    trusted: float
    mean_answers: float


def gate_odds(gate: Gate, accuracy: float, answers: int) -> Odds:
    """For someone who would give `answers` judged answers, by following the chance of each count of wrong ones."""
    still_in = np.array([1.0])
    mean_answers = 0.0
    for given in range(1, answers + 1):
        mean_answers += still_in.sum()
        still_in = np.convolve(still_in, [accuracy, 1 - accuracy])
        wrong = np.arange(given + 1)
        still_in[gate.is_guessing(given - wrong, wrong)] = 0
    trusted = sum(chance for wrong, chance in enumerate(still_in) if answers and gate.passes(answers - wrong, answers))
    return Odds(float(1 - still_in.sum()), float(trusted), float(mean_answers))
