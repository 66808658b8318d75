"""Levels of difficulty: groups of equal size, easiest first."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise

from howhard.errors import HowhardError

DEFAULT_LEVELS = 3
_MANY_TIED = 0.25
_NAMES = {1: ["all"], 2: ["easy", "hard"], 3: ["easy", "middle", "hard"]}


def level_names(count: int) -> list[str]:
    """They also serve as names of files."""
    return list(_NAMES.get(count) or (f"level-{number:0{len(str(count))}}" for number in range(1, count + 1)))


def check_levels(count: int, images: int | None = None) -> None:
    """Without `images`, it can be asked before the long work."""
    if not isinstance(count, int) or count < 1:
        raise HowhardError(f"the number of levels must be a whole number from 1 up, not {count!r}")
    if images is not None and images < count:
        raise HowhardError(f"{count:,} levels need at least {count:,} images with a score, and there are {images:,}")


def easiest_first(scores: Mapping[str, float]) -> list[str]:
    """Ties go by a hash of the id: the order of files, or of names, would sort them by class or by date."""
    return sorted(scores, key=lambda image: (scores[image], hashlib.sha256(image.encode()).digest()))


def level_sizes(images: int, count: int) -> list[int]:
    """They differ by one at most, and the larger come first."""
    return [images // count + (level < images % count) for level in range(count)]


def equal_levels(scores: Mapping[str, float], count: int = DEFAULT_LEVELS) -> dict[str, list[str]]:
    """The images of each level by its name. Both the levels and their images are easiest first."""
    check_levels(count, len(scores))
    ordered, levels, start = easiest_first(scores), {}, 0
    for name, size in zip(level_names(count), level_sizes(len(scores), count), strict=True):
        levels[name] = ordered[start : start + size]
        start += size
    return levels


def about_ties(scores: Mapping[str, float], count: int) -> str:
    """A warning where many images share a score that lies in two levels, as with ratings from 1 to 5."""
    pairs = pairwise(equal_levels(scores, count).values())
    parted = {scores[easier[-1]] for easier, harder in pairs if scores[easier[-1]] == scores[harder[0]]}
    uses = Counter(scores.values())
    if (tied := sum(uses[score] for score in parted)) <= _MANY_TIED * len(scores):
        return ""
    return (
        f"{tied:,} of the {len(scores):,} images have a score that lies in more than one level, so chance decides "
        "their level, and the levels differ less. Give finer scores, or fewer levels."
    )
