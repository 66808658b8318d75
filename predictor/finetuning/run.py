"""The training loop: epochs until the validation tau stops rising, from wherever an earlier run was killed."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import RidgeCV

from howhard.progress import Progress
from predictor.finetuning.checkpoints import Checkpoint
from predictor.finetuning.loader import mirrored, prefetched
from predictor.finetuning.network import CnnRegressor
from predictor.finetuning.optimiser import Optimiser
from predictor.finetuning.settings import Settings
from predictor.metrics import kendall_tau
from predictor.networks import naming_lack_of_memory

SECONDS_BETWEEN_CHECKPOINTS = 120
MAX_PHOTOS_FOR_HEAD = 10_000


@dataclass(frozen=True)
class Examples:
    pixels: np.ndarray
    targets: np.ndarray
    """To train on, the rows of a `Lesson`; to validate on, people's scores."""


@dataclass(frozen=True)
class Run:
    network: CnnRegressor
    train: Examples
    validation: Examples
    settings: Settings
    device: torch.device
    seed: int
    path: Path
    progress: Progress

    @property
    def steps_an_epoch(self) -> int:
        return max(1, len(self.train.targets) // self.settings.batch_size)

    def finish(self) -> Checkpoint:
        """Returns the last checkpoint, whose `best` are the weights to keep."""
        steps = self.settings.epochs * self.steps_an_epoch
        optimiser = Optimiser(self.network.placed_on(self.device), self.device, self.settings.learning_rate, steps)
        with _repeatable(self.device), naming_lack_of_memory("choose a smaller batch_size or size"):
            if (state := Checkpoint.load(self.path)) is None:
                self._fit_head()
                state = Checkpoint(0, [self._validation_tau()], self.network.copy_of_weights())
                optimiser.added_to(state).save(self.path)
            elif not self._is_over(state):
                optimiser.resume(state)
            while not self._is_over(state):
                self._finish_epoch(state, optimiser)
                state.taus.append(self._validation_tau())
                if state.best_epoch == len(state.taus) - 1:
                    state.best = self.network.copy_of_weights()
                # A finished run needs only its best weights, which are a quarter of the file.
                ended = self._is_over(state)
                (Checkpoint(state.step, state.taus, state.best) if ended else optimiser.added_to(state)).save(self.path)
        return state

    def validation_raw(self) -> np.ndarray:
        return self._over(self.validation.pixels, self.network, "Validating")[:, 0]

    def mean_features(self, pixels: np.ndarray, rows: np.ndarray) -> np.ndarray:
        batches = np.array_split(rows, math.ceil(len(rows) / self.settings.batch_size))
        return np.concatenate([self.network.eval().read(np.array(pixels[batch]))[1] for batch in batches])

    def _is_over(self, state: Checkpoint) -> bool:
        epochs = len(state.taus) - 1
        return epochs >= self.settings.epochs or epochs - state.best_epoch >= self.settings.patience

    def _fit_head(self) -> None:
        """Start from the best head for the frozen features: a random head's gradients would spoil them."""
        pixels, targets = self.train.pixels[:MAX_PHOTOS_FOR_HEAD], self.train.targets
        features = self._over(pixels, lambda batch: self.network.features(batch).mean(dim=(1, 2)), "Fitting the head")
        features = features.astype(float)
        penalties = np.logspace(-1, 4, 11) * (features.var(axis=0).sum() or 1)
        ridge = RidgeCV(penalties, alpha_per_target=True).fit(features, targets[: len(features)])
        self.network.head.load_state_dict(
            {"weight": torch.tensor(ridge.coef_).reshape(targets.shape[1], -1), "bias": torch.tensor(ridge.intercept_)}
        )

    def _finish_epoch(self, state: Checkpoint, optimiser: Optimiser) -> None:
        epoch, targets = len(state.taus), self.train.targets
        chance = np.random.default_rng([self.seed % 2**64, epoch])
        flips, seeds = chance.random(len(targets)) < 0.5, chance.integers(2**63, size=self.steps_an_epoch)
        plan = np.array_split(chance.permutation(len(targets)), self.steps_an_epoch)
        start = state.step - (epoch - 1) * len(plan)
        batches = ((self.train.pixels[rows], flips[rows], targets[rows]) for rows in plan[start:])
        saved_at = time.monotonic()
        self.network.train()
        for done, (pixels, chosen, wanted) in enumerate(prefetched(batches, self.device), start):
            _generator(self.device).manual_seed(int(seeds[done]))  # for a backbone with dropout
            optimiser.take_step(state.step, mirrored(pixels, chosen), wanted)
            state.step += 1
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                optimiser.added_to(state).save(self.path)
                saved_at = time.monotonic()
            self.progress(f"Epoch {epoch} of at most {self.settings.epochs}", done + 1, len(plan))

    def _validation_tau(self) -> float | None:
        """None also for a run that has diverged."""
        tau = kendall_tau(self.validation_raw(), self.validation.targets)
        return None if tau is None or math.isnan(tau) else tau

    @torch.no_grad()
    def _over(self, pixels: np.ndarray, function: Callable[[torch.Tensor], torch.Tensor], step: str) -> np.ndarray:
        self.network.eval()
        size, results = self.settings.batch_size, []
        batches = ([np.array(pixels[start : start + size])] for start in range(0, len(pixels), size))
        for (batch,) in prefetched(batches, self.device):
            results.append(function(batch))
            self.progress(step, min(len(results) * size, len(pixels)), len(pixels))
        return torch.cat(results).cpu().numpy()


def _generator(device: torch.device) -> torch.Generator:
    if device.type != "cuda":
        return torch.default_generator
    return torch.cuda.default_generators[torch.cuda.current_device() if device.index is None else device.index]


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Asks cuDNN for kernels that give the same result every time, and leaves the caller's random state as it was."""
    with (
        torch.random.fork_rng(devices=[device] if device.type == "cuda" else []),
        torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True),
    ):
        yield
