"""Does difficulty carry over to classes that a model never saw? Which photos train, and which test."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from predictor.comparison.class_split import PAPER_SPLIT, split_classes
from predictor.learning import Photo
from predictor.splits import Split, split_by_key

MIN_A_SIDE = 10


def split_across_classes(
    photos: Sequence[Photo], classes: Mapping[str, Collection[str]], seed: int
) -> tuple[Split | None, dict[str, Any]]:
    """The split, or None where a side has too few photos, and its description.

    A quarter of the photos of the seen classes are for tuning. Every photo of the unseen ones is for testing.
    """
    by_cluster: dict[str, set[str]] = defaultdict(set)  # so that two look-alikes cannot land on two sides
    for photo in photos:
        by_cluster[photo.cluster].update(classes.get(photo.name, ()))
    chosen = split_classes(list(by_cluster.values()))
    sides = np.array([chosen.side(by_cluster[photo.cluster]) for photo in photos])
    seen, unseen = np.flatnonzero(sides == "seen"), np.flatnonzero(sides == "unseen")
    description = {
        "seen": sorted(chosen.seen),
        "unseen": sorted(chosen.unseen),
        "papers_split": chosen == PAPER_SPLIT,
        "left_out": {side: int((sides == side).sum()) for side in ("mixed", "unlabelled")},
    }
    if min(len({photos[at].cluster for at in side.tolist()}) for side in (seen, unseen)) < MIN_A_SIDE:
        return None, description
    validation = seen[split_by_key([photos[at].cluster for at in seen.tolist()], seed).validation]
    return Split(np.setdiff1d(seen, validation), validation, unseen), description
