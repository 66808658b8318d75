"""A stream of clicks on the training photos: emulated, or from a log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from predictor.concepts.relevance import Relevance
from predictor.experiments.material import LoggedClick

# The emulator. These were set before any result was seen, and are not to be tuned.
TAIL = 1.5
"""A right photo's appeal is Pareto with this exponent."""
LEAST_RATE = 2.0
EASE = 0.7
"""Its rate of clicks is multiplied by exp(-EASE * z), where z is its standardised difficulty."""
MOST_CLICKS = 500
WRONG_ONCE = 0.8
"""Each class has as many wrong photos as right ones. Their counts are geometric, and this share has one click."""

MAX_LOGGED = 500_000


@dataclass(frozen=True)
class Stream:
    images: np.ndarray
    """Of each click, in order."""
    relevant: np.ndarray
    """By click and class."""

    def counts(self, column: int, photos: int) -> np.ndarray:
        return np.bincount(self.images[self.relevant[:, column]], minlength=photos)

    def most_clicked(self, column: int, share: float, rng: np.random.Generator) -> Self:
        """Without any click on the images that are least clicked for this class. Ties fall at random."""
        counts = self.counts(column, 0)
        clicked = rng.permutation(np.flatnonzero(counts))
        dropped = clicked[np.argsort(-counts[clicked], kind="stable")][int(np.ceil(share * len(clicked))) :]
        kept = ~np.isin(self.images, dropped)
        return replace(self, images=self.images[kept], relevant=self.relevant[kept])


def standardised(difficulty: np.ndarray) -> np.ndarray:
    return ((difficulty - difficulty.mean()) / (difficulty.std() or 1)).clip(-3, 3)


def emulate(labels: np.ndarray, difficulty: np.ndarray | None, rng: np.random.Generator) -> Stream:
    """With a `difficulty` of None, the clicks ignore it."""
    ease = np.ones(len(labels)) if difficulty is None else np.exp(-EASE * standardised(difficulty))
    rates = LEAST_RATE * (1 + rng.pareto(TAIL, labels.shape)) * (ease / ease.mean())[:, None]
    counts = np.where(labels == 1, rng.poisson(rates.clip(0, MOST_CLICKS)), 0)
    for its_counts, its_labels in zip(counts.T, labels.T, strict=True):
        wrong = rng.permutation(np.flatnonzero(its_labels == 0))[: np.count_nonzero(its_counts)]
        its_counts[wrong] = rng.geometric(WRONG_ONCE, len(wrong))
    images, columns = np.divmod(rng.permutation(np.repeat(np.arange(counts.size), counts.ravel())), labels.shape[1])
    return Stream(images, np.eye(labels.shape[1], dtype=bool)[columns])


def from_log(
    log: Sequence[LoggedClick], groups: Sequence[str], names: Sequence[Relevance], rng: np.random.Generator
) -> Stream:
    """The clicks on these photos in a random order, as the paper makes a stream of counts."""
    row_of = {key: row for row, key in enumerate(groups)}
    usable = [click for click in log if click.group in row_of]
    queries = {query: [name(query) for name in names] for query in {click.query for click in usable}}
    counts = np.array([click.clicks for click in usable], np.int64)
    if counts.sum() > MAX_LOGGED:
        counts = rng.binomial(counts, MAX_LOGGED / counts.sum())
    order = rng.permutation(np.repeat(np.arange(len(usable)), counts))
    images = np.array([row_of[click.group] for click in usable], int)
    relevant = np.array([queries[click.query] for click in usable], bool).reshape(len(usable), len(names))
    return Stream(images[order], relevant[order])
