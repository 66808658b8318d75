"""Figures with their draws: 95% intervals over images, which carry through to differences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

DRAWS = 1000
_AT_ONCE = 125
_TAIL = 0.025


@dataclass(frozen=True)
class Figure:
    value: float
    draws: np.ndarray
    """NaN in a draw that lacks what it is about."""

    @classmethod
    def of_bootstrap(cls, values: np.ndarray) -> "Figure":
        """From a column for each of `image_weights`.

        The draws are centred on the figure: one holds fewer different images, on which AP comes out higher.
        """
        value, draws = float(values[0]), values[1:]
        there = draws[~np.isnan(draws)]
        return cls(value, draws + (value - np.median(there) if len(there) else 0))

    def __sub__(self, other: "Figure") -> "Figure":
        return Figure(self.value - other.value, self.draws - other.draws)

    def interval(self) -> list[float] | None:
        there = self.draws[~np.isnan(self.draws)]
        if math.isnan(self.value) or not len(there):
            return None
        low, high = np.quantile(there, [_TAIL, 1 - _TAIL]).tolist()
        return [min(low, self.value), max(high, self.value)]

    def interval_of_share(self, images: int) -> list[float] | None:
        """For a figure from 0 to 1 that rests on so many images.

        No draw holds a kind of image that the sample missed, so five successes would give 1 to 1. The interval leaves
        room for as many of them as may well have been missed.
        """
        if (interval := self.interval()) is None:
            return None
        unseen = 1 - _TAIL ** (1 / images)
        low, high = self.value * (1 - unseen), self.value + (1 - self.value) * unseen
        return [max(min(interval[0], low), 0.0), min(max(interval[1], high), 1.0)]


def interval_of_difference(first: float, second: float, intervals: Sequence[Sequence[float]]) -> list[float]:
    """Newcombe's, from the intervals of two figures that rest on different images."""
    (first_low, first_high), (second_low, second_high) = intervals
    down, up = math.hypot(first - first_low, second_high - second), math.hypot(first_high - first, second - second_low)
    return [first - second - down, first - second + up]


def image_weights(images: int, seed: int) -> Iterator[np.ndarray]:
    """How often each image counts, some columns at a time: once in the very first, and then as each draw has it."""
    generator = np.random.default_rng(seed)
    for start in range(0, DRAWS, _AT_ONCE):
        counts = [np.bincount(generator.integers(images, size=images), minlength=images) for _ in range(_AT_ONCE)]
        yield np.column_stack([np.ones(images, int)] * (start == 0) + counts).astype(float)


def accuracies(right: np.ndarray, generator: np.random.Generator) -> list[Figure]:
    """Of one or two models, from a row each that says which images it got right.

    The draws are from Jeffreys' posterior over who is right, so they are paired, and vary even where all are right.
    """
    outcomes = 1 << len(right)
    bits = 1 << np.arange(len(right))
    counts = np.bincount(bits @ right.astype(int), minlength=outcomes)
    shares = generator.dirichlet(counts + 1 / outcomes, DRAWS)
    return [
        Figure(float(own.mean()), shares[:, (np.arange(outcomes) & bit) > 0].sum(axis=1))
        for own, bit in zip(right, bits, strict=True)
    ]
