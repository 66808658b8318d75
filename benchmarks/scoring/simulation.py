"""Simulated crowds with planted difficulty. The default has the pace and errors of `annotation.simulation.people`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class World:
    image_sd: float = 0.3
    noise: str = "normal"
    """Or `heavy` (Student's t, 3 degrees of freedom) or `ex-gaussian` (additive in ms, so not log-normal at all)."""
    skewed_images: bool = False
    lapses: float = 0.0
    """The share of answers that come 2 to 15 s late, under the limit that cleaning applies."""
    sensitivity_sd: float = 0.0
    """How much people differ in how far difficulty slows them."""
    noisier_when_hard: float = 0.0
    drift_sd: float = 0.0
    """Of a random walk in a person's pace, over their sitting."""
    error_rate: float = 0.0225
    batches: bool = False
    """Whether the same few people answer all of a batch of images, and no others."""


class Crowd:
    """Hands out answers on request, each sitting from a new person."""

    def __init__(self, world: World, images: int, sitting: int, seed: int) -> None:
        self.world, self.sitting, self.rng = world, sitting, np.random.default_rng(seed)
        rng = self.rng
        self.difficulty = (
            (rng.gamma(2, size=images) - 2) / np.sqrt(2) if world.skewed_images else rng.normal(size=images)
        )
        self.people = 0

    def answer(self, images: np.ndarray) -> pd.DataFrame:
        """One answer for each entry of `images`."""
        world, rng, n = self.world, self.rng, len(images)
        image = images if world.batches else rng.permutation(images)
        person, position = np.divmod(np.arange(n), self.sitting)
        people = person[-1] + 1
        true_answer = rng.integers(2, size=n)
        difficulty = self.difficulty[image]
        walk = rng.normal(0, world.drift_sd / np.sqrt(self.sitting), (people, self.sitting)).cumsum(axis=1).ravel()[:n]
        pace = rng.normal(0, 0.4, people)[person] + 0.15 * (1 - true_answer) - 0.02 * np.log2(position + 1) + walk
        sensitivity = 1 + rng.normal(0, world.sensitivity_sd, people)[person]
        spread = rng.uniform(0.15, 0.3, people)[person] * np.exp(world.noisier_when_hard * difficulty)
        expected = 1300 * np.exp(pace + world.image_sd * difficulty * sensitivity)
        if world.noise == "ex-gaussian":
            times = 250 + expected * (rng.normal(0.5, 0.05, n) + rng.exponential(1.5 * spread))
        else:
            times = expected * np.exp(spread * (rng.standard_t(3, n) if world.noise == "heavy" else rng.normal(size=n)))
        times += (rng.random(n) < world.lapses) * rng.uniform(2000, 15_000, n)
        slips = world.error_rate * rng.uniform(2 / 9, 16 / 9, people)[person] * np.exp(0.6 * difficulty)
        self.people += people
        return pd.DataFrame(
            {
                "annotator": person + self.people - people,
                "image": image,
                "rt_ms": times,
                "correct": rng.random(n) >= np.minimum(slips, 0.5),
                "true_answer": true_answer,
                "position": position,
            }
        )

    def evenly(self, answers: int) -> pd.DataFrame:
        return self.answer(np.tile(np.arange(len(self.difficulty)), answers))
