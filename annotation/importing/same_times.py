"""Knowing answers again by their times, under any name or sitting."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TypeVar

import numpy as np
from scipy.special import bdtrc

Key = TypeVar("Key")
Times = Sequence[tuple[int, float]]
"""Each image, with its time in milliseconds."""
SAME_MS = 0.999  # a spreadsheet may round or cut to whole milliseconds
_ROUNDED_MS = 5  # or to hundredths of a second
_BY_CHANCE = 1e-6
_TO_FIT = 10  # fewer different times may lie on a line by chance


def are_same_times(first: Times, second: Times) -> bool:
    """Most of the shorter list is in the longer, and chance does not explain it. That takes five answers or more."""
    tolerance, shorter = max(_tolerance(first), _tolerance(second)), min(len(first), len(second))
    others = defaultdict(list)
    for image, time in second:
        others[image].append(time)
    hits = 0
    for image, time in first:
        if near := [other for other in others[image] if abs(other - time) <= tolerance]:
            others[image].remove(near[0])
            hits += 1
    # On a clock of whole seconds, people who find the same images hard share most of their times.
    is_coarse = 5 * len({time for _, time in first}) < len(first)
    if hits <= (0.95 if is_coarse else 0.5) * shorter:
        return False
    # How often times on different images are equal says how often it happens by chance: a coarse clock makes it usual.
    mine, theirs = np.array([time for _, time in first]), np.sort([time for _, time in second])
    equal = (theirs.searchsorted(mine + tolerance, "right") - theirs.searchsorted(mine - tolerance)).sum()
    chance = (equal - hits + 1) / (len(first) * len(second) - hits + 1)
    return bool(bdtrc(hits - 1, shorter, chance) < _BY_CHANCE)


def same_times_as(people: Mapping[str, Times], stored: Mapping[int, Times]) -> Iterator[tuple[str, int]]:
    """Each of `people` whose times are those of someone in `stored`, with that one's key."""
    tolerances = {key: _tolerance(times) for key, times in stored.items()}
    by_image = defaultdict(list)
    for time, image, key in sorted((time, image, key) for key, times in stored.items() for image, time in times):
        by_image[image].append((time, key))
    for person, times in people.items():
        own, hits = _tolerance(times), Counter[int]()
        for image, time in times:
            rows = by_image[image]
            near = rows[bisect_left(rows, (time - _ROUNDED_MS,)) : bisect_right(rows, (time + _ROUNDED_MS, np.inf))]
            hits.update({key for other, key in near if abs(other - time) <= max(own, tolerances[key])})
        for key, count in hits.most_common():
            if 2 * count > min(len(times), len(stored[key])) and are_same_times(times, stored[key]):
                yield person, key
    yield from rescaled_from(people, stored)


def rescaled_from(people: Mapping[str, Times], stored: Mapping[Key, Times]) -> Iterator[tuple[str, Key]]:
    """The same but for a constant shift or factor: on the images that two share, their times lie on a straight line."""
    keys, rows = list(stored), defaultdict(list)
    for index, key in enumerate(keys):
        for image, time in _means(stored[key]).items():
            rows[image].append((index, time))
    by_image = {image: np.array(each) for image, each in rows.items()}
    for person, times in people.items():
        own = {image: time for image, time in _means(times).items() if image in by_image}
        if len(own) < _TO_FIT:
            continue
        whose, y = np.concatenate([by_image[image] for image in own]).T
        whose, x = whose.astype(int), np.repeat(list(own.values()), [len(by_image[image]) for image in own])
        n = np.bincount(whose)
        dx, dy = (each - np.bincount(whose, each)[whose] / n[whose] for each in (x, y))
        xx, xy, yy = (np.bincount(whose, each) for each in (dx * dx, dx * dy, dy * dy))
        r = xy / np.sqrt(xx * yy).clip(1)
        # One very slow image gives two people a high r, and two steady people are close to a flat line: ask for both.
        for found in np.flatnonzero((n >= _TO_FIT) & (r > 0.99) & (xx * (1 - r**2) < n * _ROUNDED_MS**2)):
            if len(set(x[whose == found])) >= _TO_FIT:
                yield person, keys[found]


def _means(times: Times) -> dict[int, float]:
    by_image = defaultdict(list)
    for image, time in times:
        by_image[image].append(time)
    return {image: fmean(each) for image, each in by_image.items()}


def _tolerance(times: Times) -> float:
    return _ROUNDED_MS if all(time % 10 == 0 for _, time in times) else SAME_MS
