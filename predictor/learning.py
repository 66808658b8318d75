"""What every way of learning takes and gives, so that training, model files and prediction serve them all alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.features import Source
from predictor.reasons import Reasons


@dataclass(frozen=True)
class Photo:
    name: str
    content_hash: str
    source: Source
    appearance: str = field(default="", kw_only=True)
    """Its perceptual hash. `predictor.copies.recognised` fills in this and the next two."""
    copy_group: str = field(default="", kw_only=True)
    look_alike_cluster: str = field(default="", kw_only=True)

    @property
    def group(self) -> str:
        """The key that this photo shares with its copies."""
        return self.copy_group or self.content_hash

    @property
    def cluster(self) -> str:
        """The key that it shares with its look-alikes too: the least of their groups. Splits and folds go by it."""
        return self.look_alike_cluster or self.group


@dataclass(frozen=True)
class ScoredPhoto(Photo):
    score: float


class Reading(NamedTuple):
    """What one pass over a photo gives."""

    raw: float
    features: np.ndarray
    """What the model's `Familiarity` and `Reasons` read."""
    summary: np.ndarray
    """The network's own description of the whole photo."""


def raw_of(readings: Iterable[Reading | DamagedPhoto]) -> Iterator[float | DamagedPhoto]:
    return (each if isinstance(each, DamagedPhoto) else each.raw for each in readings)


class Scorer(Protocol):
    """Orders photos from easy to hard, on a raw scale of its own. `Scale` turns that into people's scores."""

    kind: ClassVar[str]
    """Names it in a model file."""

    def readings(self, sources: Iterable[Source], device: str) -> Iterator[Reading | DamagedPhoto]:
        """One for each source, in order, in flat memory."""

    def raw_scores(self, sources: Iterable[Source], device: str) -> Iterator[float | DamagedPhoto]:
        """The readings' raw scores alone."""

    def region_map(self, source: Source, device: str) -> np.ndarray | None:
        """A grid over the whole upright photo: how much each cell raises the raw score. None if it cannot say."""

    def to_file(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Its settings, as JSON values, and its tensors."""

    @classmethod
    def from_file(cls, settings: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self: ...


@dataclass(frozen=True)
class TrainingData:
    """What a learner is given. The test photos are not here, so that it cannot look at them."""

    train: Sequence[ScoredPhoto]
    validation: Sequence[ScoredPhoto]
    cache_dir: Path
    """For features and checkpoints."""
    backbones: tuple[str, ...] = ()
    """Names or folders. Empty means the learner's own choice."""
    options: Mapping[str, Any] = field(default_factory=dict)
    device: str = "auto"
    seed: int = 0
    progress: Progress = silent
    held_out: frozenset[str] = frozenset()
    """Content hashes of the test photos, so that a learner does not start from a model that knows them."""
    held_out_appearances: frozenset[str] = frozenset()
    unscored: Sequence[Photo] = ()
    """Further photos for fine-tuning, which its teacher scores."""

    def holding_out(self, test: Sequence[ScoredPhoto]) -> Self:
        hashes, appearances = (photo.content_hash for photo in test), (photo.appearance for photo in test)
        return replace(self, held_out=frozenset(hashes), held_out_appearances=frozenset(appearances) - {""})


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    validation_raw: np.ndarray
    """Raw scores of the validation photos, from a fit that had not learned from them."""
    backbone: str
    """How a list of models names what it stands on."""
    details: dict[str, Any]
    """For the model's card: at least `regressor`, in words, and what was tuned."""
    score_photos: Callable[[Sequence[ScoredPhoto]], np.ndarray] | None = None
    """The scorer's raw scores by way of the feature cache, where there is one."""
    train_raw: np.ndarray | None = None
    """Held-out raw scores of the training photos too, where they come cheaply. They sharpen the scale."""
    refit: Callable[[np.ndarray], np.ndarray] | None = None
    """With `train_raw`, for a learning curve: the raw scores of the training and then the validation photos, from a fit
    to those at the given positions alone."""
    inherited: frozenset[str] = frozenset()
    """Content hashes of the other photos that it learned from, such as those of a model that it started from."""
    inherited_appearances: frozenset[str] = frozenset()
    features: Callable[[np.ndarray], np.ndarray] | None = None
    """Those of the scorer's readings, for the photos at the given positions among training and then validation."""
    reasons: Reasons | None = None


Learner = Callable[[TrainingData], Fit]
