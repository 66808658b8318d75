"""Easy first, random and hard first on one budget, with clean labels and with noisy ones."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from predictor.experiments.curriculum.networks import NetworkSetup, network_setup
from predictor.experiments.curriculum.sampler import CurriculumSampler
from predictor.experiments.descriptions import predicted_difficulty
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.experiments.results import finding, over_repeats
from predictor.experiments.settings import Curriculum
from predictor.metrics import average_precision

EASY, RANDOM, HARD = ORDERS = ("Easy first", "Random order", "Hard first")
LABELS = ("Clean labels", "Noisy labels")
_BATCH = 64
_RAMP = 2 / 3  # of the epochs


def run(data: LabelledPhotos, settings: Curriculum, context: RunContext) -> dict[str, Any]:
    train, test, split = data.halves(settings.seed)
    labels = data.labels[:, data.in_both(train, test)]
    setup = network_setup(data, settings, train, context)
    difficulty, source = data.scores[train], "the study's scores"
    if np.isnan(difficulty).any():
        predicted, source = predicted_difficulty(data, settings.backbone, context)
        difficulty = predicted[train]

    ramp = round(_RAMP * settings.epochs)
    plans = {EASY: (difficulty, ramp), RANDOM: (difficulty, 0), HARD: (-difficulty, ramp)}
    precisions = {run: np.empty((settings.repeats, settings.epochs)) for run in product(LABELS, ORDERS)}
    for repeat in range(settings.repeats):
        seed = int((rng := np.random.default_rng([settings.seed, repeat])).integers(2**31))
        taught = dict(zip(LABELS, (labels[train], with_noise(labels[train], settings.noise, rng)), strict=True))
        for number, (kind, order) in enumerate(precisions):
            context.progress("Training networks", repeat * len(precisions) + number, settings.repeats * len(precisions))
            ranking, ramp_epochs = plans[order]
            sampler = CurriculumSampler(
                ranking, rarest_class(taught[kind]), ramp_epochs=ramp_epochs, pacing=settings.pacing, seed=seed
            )
            for epoch, decisions in enumerate(_train(setup, sampler, train, taught[kind], test, settings.epochs)):
                by_class = map(average_precision, labels[test].T, decisions.T)
                precisions[kind, order][repeat, epoch] = np.mean(list(by_class))

    def gain(kind: str, better: str, worse: str, epoch: int, when: str) -> dict[str, Any]:
        difference = (precisions[kind, better] - precisions[kind, worse])[:, epoch]
        return finding(f"{kind}: {better.lower()} beats {worse.lower()} {when}", over_repeats(difference))

    moments = [(EASY, RANDOM, -1, "at the end"), (EASY, HARD, -1, "at the end"), (EASY, RANDOM, 0, "after one epoch")]
    return {
        "difficulty": source,
        "split": {"how": split, "train": len(train), "test": len(test)},
        "x": list(range(1, settings.epochs + 1)),
        "curves": {kind: {order: over_repeats(precisions[kind, order]) for order in ORDERS} for kind in LABELS},
        "findings": [gain(kind, *moment) for kind in LABELS for moment in moments],
    }


def with_noise(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """That share of the photos pass their labels on to each other, which keeps each class's count."""
    noisy, rows = labels.copy(), rng.permutation(len(labels))[: round(share * len(labels))]
    noisy[rows] = labels[np.roll(rows, 1)]
    return noisy


def rarest_class(labels: np.ndarray) -> np.ndarray:
    """The class under which a photo with several is balanced; -1 for a photo with none."""
    present = labels == 1
    return np.where(present.any(axis=1), np.where(present, present.sum(axis=0), np.inf).argmin(axis=1), -1)


def _train(
    setup: NetworkSetup,
    sampler: CurriculumSampler,
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    epochs: int,
) -> Iterator[np.ndarray]:
    """The decisions on the test photos after each epoch."""
    torch.manual_seed(sampler.seed)
    network = setup.new_network(labels.shape[1]).to(setup.device)
    optimiser = torch.optim.AdamW(network.parameters(), setup.learning_rate, fused=True)
    batches = max(len(train) // _BATCH, 1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * batches)
    wanted, known = (
        torch.tensor(part, dtype=torch.float32, device=setup.device) for part in (labels == 1, ~np.isnan(labels))
    )
    for epoch in range(epochs):
        sampler.set_epoch(epoch)
        network.train()
        for batch in np.array_split(list(sampler), batches):
            outputs = network(setup.inputs(train[batch]))
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(outputs, wanted[batch], weight=known[batch]).backward()
            optimiser.step()
            schedule.step()
        network.eval()
        with torch.no_grad():
            decisions = [network(setup.inputs(rows)) for rows in np.array_split(test, len(test) // 256 + 1)]
        yield torch.cat(decisions).cpu().numpy()
