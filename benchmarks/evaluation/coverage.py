"""How often AP's 95% interval holds the truth, on invented data: `python -m benchmarks.evaluation.coverage`.

AP is higher on few images, so there are two truths: the mean AP of samples of that size, and the AP of the population.
"""

import numpy as np
import pandas as pd

from analysis.stats.average_precision import Curves, credit_of_objects
from analysis.stats.box_matching import match_boxes
from analysis.stats.like_for_like import like_for_like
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
    counted = objects.assign(credit=credit_of_objects(objects, matches), area=objects["width"] * objects["height"])
    print(f"no fall at equal size and class: {holds_no_fall(counted[~counted['ignored']], random):.1%}")


def holds_no_fall(objects: pd.DataFrame, random: np.random.Generator) -> float:
    """How often the interval holds 0, where small objects are missed more, and that is all that sets levels apart."""
    objects = objects.assign(credit=objects["credit"] * np.log(objects["area"]).sub(4).div(8).clip(0, 1))
    size = np.log(objects["area"]).groupby(objects["image"]).mean()
    held = 0
    for _ in range(SAMPLES):
        ordered = (size.sample(900, random_state=random) + random.normal(size=900)).sort_values().index.to_numpy()
        low, high = like_for_like(objects, ordered[-300:], ordered[:300], by_class=True).remaining.interval()
        held += low <= 0 <= high
    return held / SAMPLES


if __name__ == "__main__":
    main()
