"""Choosing the classes to ask about, so that the class gives the answer away as little as possible.

A class that is asked as often with the answer No as with Yes tells nothing. The cost of a class with y Yes and n No
questions is (y - n)^2 / (y + n), its chi-squared distance from an even split. After a random start, each question in
turn moves to the class that lowers the total cost most, until none can. No questions move first; a Yes question
moves only for what they cannot mend, as when nearly every photo shows a person.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

NO, YES = 0, 1
_MAX_SWEEPS = 10
# Below this gain a move is not worth making a Yes question less random.
_LEAST_GAIN = {NO: 1e-9, YES: 0.02}


class Options(NamedTuple):
    """An image's classes, as numbers."""

    clearly_present: Collection[int]
    labelled: Collection[int]
    """Also those whose only objects are marked difficult: they make neither question."""
    known_absent: Collection[int] = ()
    """Where there are any, the No question is about one of these."""


def draw_classes(images: Sequence[Options], asked: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each image, its No class and its Yes class, or -1 where it can have none.

    `asked` counts the questions that exist already: a row for No, a row for Yes, and a column for each class.
    """
    counts = asked.astype(float)
    drawn = np.full((len(images), 2), -1)

    def allowed(image: int, answer: int) -> np.ndarray:
        if answer == YES:
            return np.array(sorted(images[image].clearly_present), dtype=int)
        if images[image].known_absent:
            return np.array(images[image].known_absent, dtype=int)
        absent = np.ones(counts.shape[1], dtype=bool)
        absent[list(images[image].labelled)] = False
        return np.flatnonzero(absent)

    for answer in (YES, NO):
        for image in rng.permutation(len(images)):
            if len(classes := allowed(image, answer)):
                shortfall = np.maximum(counts[YES, classes] - counts[NO, classes], 0) if answer == NO else 0
                weights = np.cumsum(np.full(len(classes), 1e-3) + shortfall)
                drawn[image, answer] = classes[np.searchsorted(weights, rng.random() * weights[-1])]
                counts[answer, drawn[image, answer]] += 1

    def sweep(answer: int) -> bool:
        moved = False
        for image in rng.permutation(len(images)):
            if len(classes := allowed(image, answer)) < 2:
                continue
            counts[answer, drawn[image, answer]] -= 1
            own, other = counts[answer], counts[1 - answer]
            added_cost = _cost(own + 1, other) - _cost(own, other)
            best = classes[np.argmin(added_cost[classes])]
            if added_cost[best] < added_cost[drawn[image, answer]] - _LEAST_GAIN[answer]:
                drawn[image, answer], moved = best, True
            counts[answer, drawn[image, answer]] += 1
        return moved

    for _ in range(_MAX_SWEEPS):
        if not any([sweep(NO), sweep(YES)]):
            break
    return drawn


def best_guess_accuracy(asked: np.ndarray) -> float | None:
    """How often someone who knows the class and never looks can be right. 0.5 is perfect."""
    return float(asked.max(axis=0).sum() / asked.sum()) if asked.sum() else None


def _cost(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first - second) ** 2 / np.maximum(first + second, 1)
