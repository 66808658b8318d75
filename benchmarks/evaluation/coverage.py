"""How often AP's 95% interval holds the truth, on invented data: `python -m benchmarks.evaluation.coverage`.

AP is higher on few images, so there are two truths: the mean AP of samples of that size, and the AP of the population.
"""

import numpy as np

from analysis.stats.average_precision import Curves
from analysis.stats.box_matching import match_boxes
from analysis.stats.resampling import Figure, image_weights
from benchmarks.evaluation.invented import invent

POPULATION, CLASSES, SAMPLES = 20_000, 10, 200


def main() -> None:
    objects, detections, _ = invent(POPULATION, CLASSES, 10, objects_an_image=2.5)
    matches, random = match_boxes(objects, detections), np.random.default_rng(0)
    whole = Curves(objects, matches, np.arange(POPULATION)).average_precisions(np.ones((POPULATION, 1)), CLASSES)
    for size in (30, 100, 300):
        values, centred, plain = [], [], []
        for seed in range(SAMPLES):
            curves = Curves(objects, matches, np.sort(random.choice(POPULATION, size, replace=False)))
            by_class = np.hstack([curves.average_precisions(each, CLASSES)[0] for each in image_weights(size, seed)])
            drawn = np.nanmean(by_class, axis=0)
            values.append(drawn[0])
            centred.append(Figure.of_bootstrap(drawn).interval_of_share(size))
            plain.append(np.quantile(drawn[1:], [0.025, 0.975]))
        for name, truth in (("at this size", np.mean(values)), ("of the population", whole[0].mean())):
            held = [np.mean([low <= truth <= high for low, high in each]) for each in (centred, plain)]
            print(
                f"{size} images, AP {name} {truth:.3f}: howhard {held[0]:.1%}, plain percentiles {held[1]:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
