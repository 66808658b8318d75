"""What every experiment is given, and what several of them derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.concepts.relevance import Relevance
from predictor.copies import clusters_of
from predictor.learning import Photo


class Unsuitable(HowhardError):
    """The study's labelled photos do not allow this experiment."""


class TrueBox(NamedTuple):
    category: int
    corners: tuple[float, float, float, float]
    """xmin, ymin, xmax and ymax, as shares of the width and height."""


class LoggedClick(NamedTuple):
    group: str
    """Of the photo's copies."""
    query: str
    clicks: int


@dataclass(frozen=True)
class ClickLog:
    clicks: Sequence[LoggedClick]
    names: Mapping[str, Relevance]
    """Which queries are about each class."""
    emulated: bool = False


@dataclass(frozen=True)
class LabelledPhotos:
    photos: Sequence[Photo]
    """None is a copy of another."""
    scores: np.ndarray
    """People's score of each photo, or NaN where it has none."""
    classes: Sequence[str]
    labels: np.ndarray
    """A column a class: 1 present, 0 absent, and NaN where its only objects are marked difficult."""
    boxes: Sequence[Sequence[TrueBox]]
    """For evaluation only."""
    image_sets: Sequence[str]
    log: ClickLog | None = None

    def sample(self, most: int, seed: int) -> Self:
        """At most `most` of the photos, drawn at random. 0 means all."""
        rows = np.sort(np.random.default_rng(seed).permutation(len(self.photos))[: most or None])
        photos, boxes = [self.photos[at] for at in rows], [self.boxes[at] for at in rows]
        scores, labels, sets = self.scores[rows], self.labels[rows], [self.image_sets[at] for at in rows]
        return replace(self, photos=photos, scores=scores, labels=labels, boxes=boxes, image_sets=sets)

    def halves(self, seed: int) -> tuple[np.ndarray, np.ndarray, str]:
        """The rows to train on and to test on, and how they were chosen."""
        train, test = (np.flatnonzero(np.equal(self.image_sets, name)) for name in ("train", "val"))
        if min(len(train), len(test)) >= len(self.photos) / 10:
            return *self.keeping_clusters(train, test), "the data set's train and val sets"
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(self.photos)), 2)
        return *self.keeping_clusters(train, test), "random halves"

    def keeping_clusters(self, one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two sets of rows, with each cluster of look-alikes moved to the side of its member of least hash."""
        rows, clusters = np.concatenate([one, other]), clusters_of(self.photos)
        by_hash = sorted(enumerate(rows), key=lambda pair: self.photos[pair[1]].content_hash, reverse=True)
        is_in_one = {clusters[row]: place < len(one) for place, row in by_hash}
        chosen = np.array([is_in_one[clusters[row]] for row in rows], bool)
        return rows[chosen], rows[~chosen]

    def in_both(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The classes that are both present and absent on each side."""
        kinds = [(self.labels[rows] == label).any(axis=0) for rows in (train, test) for label in (0, 1)]
        if not (usable := np.flatnonzero(np.all(kinds, axis=0))).size:
            raise Unsuitable("no class is both present and absent among the training photos and the test photos")
        return usable


class RunContext(NamedTuple):
    cache_dir: Path
    device: str = "auto"
    progress: Progress = silent
