"""Knowing answers again by their times, under any name or sitting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import bdtrc

Key = TypeVar("Key")
Times = Sequence[tuple[int, float]]
"""Each image, with its time in milliseconds."""
Packed = np.ndarray
"""The same as two columns, in a tenth of the memory."""
SAME_MS = 0.999  # a spreadsheet may round or cut to whole milliseconds
_ROUNDED_MS = 5  # or to hundredths of a second
_LONGEST_MS = 1e300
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


def same_times_as(people: Mapping[str, Packed], stored: Mapping[int, Packed]) -> Iterator[tuple[str, int]]:
    """Each of `people` whose times are those of someone in `stored`, with that one's key."""
    keys, index = list(stored), _Index(stored.values())
    tolerances = np.array([_tolerance(_unpacked(times)) for times in stored.values()])
    for person, own in people.items():
        times = _unpacked(own)
        rows, whose, others = index.near(own[:, 0], own[:, 1] - _ROUNDED_MS, own[:, 1] + _ROUNDED_MS)
        is_hit = abs(others - own[rows, 1]) <= np.maximum(_tolerance(times), tolerances[whose])
        hits = Counter(keys[at] for _, at in dict.fromkeys(zip(rows[is_hit], whose[is_hit], strict=True)))
        for key, count in hits.most_common():
            if 2 * count > min(len(times), len(stored[key])) and are_same_times(times, _unpacked(stored[key])):
                yield person, key
    yield from rescaled_from(people, stored)


def rescaled_from(
    people: Mapping[str, Times | Packed], stored: Mapping[Key, Times | Packed]
) -> Iterator[tuple[str, Key]]:
    """The same but for a constant shift or factor: on the images that two share, their times lie on a straight line."""
    keys, index = list(stored), _Index(map(_means, stored.values()))
    for person, times in people.items():
        images, means = _means(times).T
        rows, whose, y = index.near(images, np.zeros(len(images)), np.full(len(images), _LONGEST_MS))
        if len(set(rows)) < _TO_FIT:
            continue
        x = means[rows]
        n = np.bincount(whose)
        dx, dy = (each - np.bincount(whose, each)[whose] / n[whose] for each in (x, y))
        xx, xy, yy = (np.bincount(whose, each) for each in (dx * dx, dx * dy, dy * dy))
        r = xy / np.sqrt(xx * yy).clip(1)
        # One very slow image gives two people a high r, and two steady people are close to a flat line: ask for both.
        for found in np.flatnonzero((n >= _TO_FIT) & (r > 0.99) & (xx * (1 - r**2) < n * _ROUNDED_MS**2)):
            if len(set(x[whose == found])) >= _TO_FIT:
                yield person, keys[found]


def packed(times: Times | Packed) -> Packed:
    return np.asarray(times, dtype=float).reshape(-1, 2)


class _Index:
    """Everyone's times, by image and then by time, which is the order of complex numbers."""

    def __init__(self, people: Iterable[Packed]) -> None:
        parts = [times[:, 0] + 1j * times[:, 1] for times in people]
        every = np.concatenate([np.empty(0, complex), *parts])
        order = every.argsort(kind="stable")
        self.sorted, self.whose = (
            every[order],
            np.repeat(np.arange(len(parts)), np.array(list(map(len, parts)), int))[order],
        )

    def near(self, images: np.ndarray, least: np.ndarray, most: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each time that lies in one of these ranges: which range, whose it is, and the time."""
        starts = self.sorted.searchsorted(images + 1j * least)
        counts = self.sorted.searchsorted(images + 1j * most, "right") - starts
        found = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        return np.repeat(np.arange(len(images)), counts), self.whose[found], self.sorted[found].imag


def _unpacked(times: Packed) -> Times:
    return [(int(image), time) for image, time in times.tolist()]


def _means(times: Times | Packed) -> Packed:
    images, values = packed(times).T
    distinct, at = np.unique(images, return_inverse=True)
    return np.column_stack([distinct, np.bincount(at, values) / np.bincount(at)])


def _tolerance(times: Times) -> float:
    return _ROUNDED_MS if all(time % 10 == 0 for _, time in times) else SAME_MS
