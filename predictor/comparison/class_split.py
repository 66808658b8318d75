"""Two sets of classes, one to train on and one to test on, with the images that hold both left out."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

PAPER_SEEN = frozenset(
    ["bicycle", "bottle", "car", "chair", "diningtable", "dog", "horse", "motorbike", "person", "tvmonitor"]
)
PAPER_UNSEEN = frozenset(["aeroplane", "bird", "boat", "bus", "cat", "cow", "pottedplant", "sheep", "sofa", "train"])
MIN_SHARE = 0.2
_STARTS, _SWAPS = 12, 1000


class ClassSplit(NamedTuple):
    seen: frozenset[str]
    unseen: frozenset[str]

    def side(self, classes: Collection[str]) -> str:
        """Where an image with these classes goes: seen, unseen, mixed or unlabelled."""
        sides = [name for name, members in self._asdict().items() if members.intersection(classes)]
        return "mixed" if len(sides) == 2 else sides[0] if sides else "unlabelled"


PAPER_SPLIT = ClassSplit(PAPER_SEEN, PAPER_UNSEEN)


def split_classes(images: Sequence[Collection[str]]) -> ClassSplit:
    """`images` holds each image's classes. VOC's classes are split as in the paper."""
    return PAPER_SPLIT if set().union(*images) == PAPER_SEEN | PAPER_UNSEEN else fewest_mixed(images)


def fewest_mixed(images: Sequence[Collection[str]]) -> ClassSplit:
    """Halve the classes so that few images are mixed, by swapping pairs of them from several random starts.

    Each side keeps `MIN_SHARE` of the images where it can, and the larger one is for training.
    """
    groups = Counter(frozenset(classes) for classes in images if classes)
    names = sorted(set().union(*groups))
    if len(names) < 2:
        return ClassSplit(frozenset(names), frozenset())
    holds = np.array([[name in group for group in groups] for name in names], np.int16)
    counts, sizes, half = np.array(list(groups.values())), holds.sum(axis=0), len(names) // 2

    def sides(in_first: np.ndarray) -> tuple[int, int]:
        return counts @ (in_first == sizes), counts @ (in_first == 0)

    def cost(in_first: np.ndarray) -> tuple[float, int]:
        kept = sides(in_first)
        return max(MIN_SHARE * counts.sum() - min(kept), 0), counts.sum() - sum(kept)

    rng, found = np.random.default_rng(0), []
    for _ in range(_STARTS):
        order = rng.permutation(len(names))
        best = cost(in_first := holds[order[:half]].sum(axis=0))
        for out, into in rng.integers([0, half], [half, len(names)], (min(_SWAPS, 4 * len(names) ** 2), 2)):
            swapped = in_first - holds[order[out]] + holds[order[into]]
            if (now := cost(swapped)) < best:
                best, in_first, order[[out, into]] = now, swapped, order[[into, out]]
        found.append((best, sorted(order[:half])))
    chosen = min(found)[1]
    first = frozenset(names[at] for at in chosen)
    second = frozenset(names) - first
    only_first, only_second = sides(holds[chosen].sum(axis=0))
    return ClassSplit(first, second) if only_first >= only_second else ClassSplit(second, first)
