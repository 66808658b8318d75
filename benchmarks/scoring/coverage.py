"""How often the model's 95% intervals hold the planted value: `python -m benchmarks.scoring.coverage`.

An image's planted value is the score's definition worked out from 1,000 more simulated answers to it, with no model:
mean log time + penalty * one person's SD * error rate. The zero of the scale depends on who took part, so scores and
planted values are both measured from their mean.
"""

from dataclasses import replace

import numpy as np

from analysis.stats.model_method import ModelSettings
from analysis.stats.scoring import score
from benchmarks.scoring.simulation import Crowd, World

IMAGES, SEEDS, PLANTING_ANSWERS = 900, 10, 1000
DESIGNS = [(2, 30), (6, 10), (6, 90), (15, 90)]
WORLDS = {
    "log-normal times, as the model assumes": World(),
    "heavy tails (t, 3 degrees of freedom)": World(noise="heavy"),
    "ex-Gaussian times": World(noise="ex-gaussian"),
    "3% lapses of 2 to 15 s": World(lapses=0.03),
    "skewed difficulty": World(skewed_images=True),
    "people differ in sensitivity": World(sensitivity_sd=0.3),
    "hard images are noisier": World(noisier_when_hard=0.3),
    "pace drifts": World(drift_sd=0.3),
    "weak signal, 20% errors": World(image_sd=0.08, error_rate=0.18),
    "fixed batches of images": World(batches=True),
}


def planted(world: World, seed: int, images: int = IMAGES) -> np.ndarray:
    # The same seed plants the same images. Everyone answers all of them, so people's paces cancel.
    crowd = Crowd(world, images, images, seed)
    crowd.world = replace(world, batches=True, drift_sd=0)
    answers = crowd.evenly(PLANTING_ANSWERS)
    log_time = np.log(answers["rt_ms"]) - 0.15 * (1 - answers["true_answer"]) + 0.02 * np.log2(answers["position"] + 1)
    log_time = log_time.to_numpy().reshape(-1, images)
    wrong = 1 - answers["correct"].to_numpy().reshape(-1, images)
    return log_time.mean(axis=0) + ModelSettings.penalty * np.sqrt(log_time.var(axis=1).mean()) * wrong.mean(axis=0)


def coverage(world: World, truths: list[np.ndarray], answers: int, sitting: int) -> float:
    covered = []
    for seed, truth in enumerate(truths):
        scores = score(Crowd(world, IMAGES, sitting, seed).evenly(answers), "model")
        miss = scores["score"] - truth[scores["image"]]
        covered.append(((miss - miss.mean()).abs() < 1.96 * scores["standard_error"]).mean())
    return float(np.mean(covered))


def main() -> None:
    print(f"Simulated: {SEEDS} studies of {IMAGES} images a cell. Columns: answers an image, length of a sitting")
    print(f"| | {' | '.join(f'{answers}, {sitting}' for answers, sitting in DESIGNS)} |")
    for name, world in WORLDS.items():
        truths = [planted(world, seed) for seed in range(SEEDS)]
        print(f"| {name} | {' | '.join(f'{coverage(world, truths, *d):.1%}' for d in DESIGNS)} |", flush=True)


if __name__ == "__main__":
    main()
