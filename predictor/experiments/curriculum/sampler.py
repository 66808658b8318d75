"""A PyTorch sampler that feeds images from easy to hard."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike
from torch import distributed
from torch.utils.data import Sampler

PACING: dict[str, Callable[[float, float], float]] = {
    "linear": lambda start, time: start + (1 - start) * time,
    "root": lambda start, time: math.sqrt(start**2 + (1 - start**2) * time),
    "exponential": lambda start, time: start ** (1 - time),
    "steps": lambda start, time: start + (1 - start) * math.floor(3 * time) / 3,
}
"""The share in use, from the share at the start and the time from 0 to 1."""


class CurriculumSampler(Sampler):
    """Each epoch draws from the easiest images of each class, and that share grows until all are in use.

    Epochs are all as long as the data set, so early ones repeat images. Call `set_epoch` before each, as with
    `DistributedSampler`, whose `num_replicas`, `rank`, `seed` and `drop_last` mean the same here.

    Args:
        difficulty: a number for each item of the data set; higher is harder. Negate it for hard first.
        labels: a class for each item. Every epoch has each class in its share of the whole data set, so that easy
            classes do not crowd out hard ones.
        ramp_epochs: the first epoch, counted from 0, that uses every image.
        start: the share in use in epoch 0.
        pacing: `linear`, `root`, `exponential`, `steps`, or a function of `start` and the time from 0 to 1.
        equal_classes: give every class the same number of draws instead.
    """

    def __init__(
        self,
        difficulty: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        ramp_epochs: int,
        start: float = 0.25,
        pacing: str | Callable[[float, float], float] = "linear",
        equal_classes: bool = False,
        num_replicas: int | None = None,
        rank: int | None = None,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        scores = np.asarray(difficulty, dtype=float)
        classes = np.zeros(scores.shape) if labels is None else np.asarray(labels)
        if scores.ndim != 1 or not scores.size or classes.shape != scores.shape:
            raise ValueError("difficulty and labels must each have one value an item")
        if np.isnan(scores).any():
            raise ValueError(f"item {np.isnan(scores).argmax()} has no difficulty")
        if not 0 < start <= 1 or ramp_epochs < 0:
            raise ValueError("start must be above 0 and at most 1, and ramp_epochs at least 0")
        if isinstance(pacing, str) and pacing not in PACING:
            raise ValueError(f"pacing must be a function or one of {', '.join(PACING)}")
        grouped = distributed.is_available() and distributed.is_initialized()
        self.num_replicas = (distributed.get_world_size() if grouped else 1) if num_replicas is None else num_replicas
        self.rank = (distributed.get_rank() if grouped else 0) if rank is None else rank
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"rank must be from 0 to {self.num_replicas - 1}")
        order = np.lexsort([np.random.default_rng(seed).random(len(scores)), scores])  # ties fall at random
        _, numbers, sizes = np.unique(classes[order], return_inverse=True, return_counts=True)
        self._by_class = np.split(order[np.argsort(numbers, kind="stable")], sizes.cumsum()[:-1])
        self._draws = np.diff(np.arange(len(sizes) + 1) * len(order) // len(sizes)) if equal_classes else sizes
        self._length = (math.floor if drop_last else math.ceil)(len(order) / self.num_replicas)
        self._pacing = PACING[pacing] if isinstance(pacing, str) else pacing
        self.ramp_epochs, self.start, self.seed = ramp_epochs, start, seed
        self.epoch = self._handed_out = self._resume_at = 0

    def share(self, epoch: int) -> float:
        """Of each class, the part that this epoch draws from."""
        return 1.0 if epoch >= self.ramp_epochs else self._pacing(self.start, epoch / self.ramp_epochs)

    def set_epoch(self, epoch: int) -> None:
        """Naming the epoch of a loaded state keeps its place in that epoch."""
        if epoch != self.epoch:
            self.epoch, self._handed_out, self._resume_at = epoch, 0, 0

    def state_dict(self) -> dict[str, int]:
        """A DataLoader with workers reads ahead: set `position` to the number of items that you have trained on."""
        return {"epoch": self.epoch, "position": self._handed_out}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        self.epoch = state["epoch"]
        self._handed_out = self._resume_at = state["position"]

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[int]:
        rng, drawn = np.random.default_rng([self.seed, self.epoch]), []
        for members, draws in zip(self._by_class, self._draws, strict=True):
            in_use = members[: max(math.ceil(self.share(self.epoch) * len(members) - 1e-9), 1)]
            drawn.append(np.resize(rng.permutation(in_use), draws))
        everyone = np.resize(rng.permutation(np.concatenate(drawn)), self._length * self.num_replicas)
        self._handed_out, self._resume_at = self._resume_at, 0
        for index in everyone[self.rank :: self.num_replicas][self._handed_out :].tolist():
            self._handed_out += 1
            yield index
