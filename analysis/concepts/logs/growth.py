"""Knowing rows again that have no time and no id.

Two equal rows may be two clicks, so one row proves nothing. A file goes on from an earlier one if it has all of that
one's rows, in any order, or if it begins with that one's last rows, read from either end.
"""

from typing import NamedTuple

import numpy as np

CORE, WHOLE, COUNT = range(3)
_LEAST_OVERLAP = 3
_LEAST_EXCERPT = 20


class Marks(NamedTuple):
    rows: np.ndarray
    """For each event: a hash of its photo, query and kind; one of its whole row; and its count."""
    width: int
    """The log's number of columns. Whole rows compare only where it is the same."""


def places_in(earlier: Marks, later: Marks) -> np.ndarray | None:
    """For each later event, its place among the earlier ones, or -1. None if the logs are separate."""
    column = WHOLE if earlier.width == later.width else CORE
    old, new = earlier.rows[:, [column, COUNT]], later.rows[:, [column, COUNT]]
    if np.array_equal(old, new[-len(old) :]) and not np.array_equal(old, new[: len(old)]):  # the newest come first
        return (np.arange(len(new)) - len(new) + len(old)).clip(-1)
    head = old[: len(new)]  # an older copy of the log has only these
    places = _paired(head[:, 0], new[:, 0])
    found = places >= 0
    if found.sum() == len(head) and (new[found, 1] >= head[places[found], 1]).all():
        return _paired(old[:, 0], new[:, 0])
    if (run := _run_either_way(old, new, _LEAST_OVERLAP)) is not None:
        return run
    # A column may change from one export to the next, as a row's number does.
    old, new = earlier.rows[:, [CORE, COUNT]], later.rows[:, [CORE, COUNT]]
    return _run_either_way(old, new, _LEAST_EXCERPT)


def occurrences(values: np.ndarray) -> np.ndarray:
    """For each value, 1 at its first occurrence, 2 at its second, and so on."""
    order = values.argsort(kind="stable")
    ordered, counts = values[order], np.empty(len(values), np.int32)
    counts[order] = np.arange(1, len(values) + 1) - ordered.searchsorted(ordered)
    return counts


def _paired(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The nth occurrence of a new value is the nth of that old one, if there are so many."""
    order = old.argsort(kind="stable")
    at = old[order].searchsorted(new) + occurrences(new) - 1
    places = order[at.clip(max=len(old) - 1)]
    return np.where((at < len(old)) & (old[places] == new), places, -1)


def _run_either_way(old: np.ndarray, new: np.ndarray, least: int) -> np.ndarray | None:
    """The longer of the runs with the oldest rows first and with the newest first."""
    forwards, backwards = _run(old, new, least), _run(old[::-1], new[::-1], least)
    if backwards is not None:
        backwards = np.where(backwards < 0, -1, len(old) - 1 - backwards)[::-1]
    runs = (run for run in (forwards, backwards) if run is not None)
    return max(runs, key=lambda run: (run >= 0).sum(), default=None)


def _run(old: np.ndarray, new: np.ndarray, least: int) -> np.ndarray | None:
    """Where the new rows begin with a run of old ones, which goes on until either ends."""
    for start in np.flatnonzero(old[:, 0] == new[0, 0]).tolist():
        length = min(len(old) - start, len(new))
        is_long = length >= (least if start + length == len(old) else _LEAST_EXCERPT)
        if is_long and all(np.array_equal(old[start:][:end], new[:end]) for end in (least, length)):
            return np.where(np.arange(len(new)) < length, np.arange(len(new)) + start, -1)
    return None
