"""An invented detector on invented images, for the benchmarks of `howhard evaluate`."""

import numpy as np
import pandas as pd

from analysis.stats.box_matching import BOX

SIZE = (640, 480)


def invent(
    images: int, classes: int, detections_an_image: int, seed: int = 0, objects_an_image: float = 7.3
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Objects, detections and scores. As in COCO, a few classes are common, and an image repeats its classes."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, classes + 1)
    of_image = random.choice(classes, (images, 3), p=shares / shares.sum())
    scores = random.normal(size=images)

    def scatter(image: np.ndarray, strays: float) -> pd.DataFrame:
        sides = np.exp(random.uniform(2.5, 5.7, (len(image), 1)) + random.normal(0, 0.2, (len(image), 2))).clip(4, 470)
        table = pd.DataFrame(np.hstack([random.random(sides.shape) * (SIZE - sides), sides]), columns=BOX)
        own = of_image[image, random.integers(3, size=len(image))]
        category = np.where(random.random(len(image)) < strays, random.integers(classes, size=len(image)), own)
        return table.assign(image=image, category=category)

    objects = scatter(np.repeat(np.arange(images), random.geometric(1 / objects_an_image, images).clip(max=40)), 0)
    objects["crowd"] = objects["ignored"] = random.random(len(objects)) < 0.01
    near = objects.loc[objects.index.repeat(random.poisson(2, len(objects))), ["image", "category", *BOX]]
    error = 0.07 * np.exp(0.3 * scores[near["image"]] + random.normal(0, 0.4, len(near)))
    near[BOX] += random.normal(size=(len(near), 4)) * error[:, None] * np.tile(near[BOX[2:]], 2)
    near[BOX[2:]] = near[BOX[2:]].clip(lower=1)
    near["confidence"] = (random.beta(2, 2, len(near)) + 0.3 - 2 * error).clip(0.01, 0.99)
    room = (detections_an_image - np.bincount(near["image"], minlength=images)).clip(0)
    false = scatter(np.repeat(np.arange(images), room), 0.5).assign(confidence=random.beta(1, 9, room.sum()))
    return objects, pd.concat([near, false], ignore_index=True).sort_values("image", kind="stable"), scores
