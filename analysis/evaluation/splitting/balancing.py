"""Levels of equal size that each hold an equal share of every class, though a photo may hold several."""

from collections.abc import Collection, Hashable, Mapping

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csc_array, vstack

from analysis.evaluation.levels import check_levels, easiest_first, level_names, level_sizes
from howhard.errors import HowhardError


def balanced_levels(
    scores: Mapping[str, float], groups: Mapping[str, Collection[Hashable]], count: int
) -> dict[str, list[str]]:
    """As `equal_levels`, but each level takes the easiest of the images left that give it its share of each group."""
    check_levels(count, len(scores))
    ordered, numbers = easiest_first(scores), dict[Hashable, int]()
    cells = [(numbers.setdefault(key, len(numbers)), at) for at, image in enumerate(ordered) for key in groups[image]]
    members = csc_array((np.ones(len(cells)), tuple(np.transpose(cells))), (len(numbers), len(ordered)))
    left, levels = np.arange(len(ordered)), {}
    for name, size in zip(level_names(count), level_sizes(len(ordered), count), strict=True):
        taken = _easiest_share(members[:, left], left, size) if size < len(left) else np.arange(size)
        levels[name] = [ordered[at] for at in left[taken]]
        left = np.delete(left, taken)
    return levels


def _easiest_share(members: csc_array, ranks: np.ndarray, size: int) -> np.ndarray:
    """The places of the `size` images whose ranks have the least sum, with each group's share rounded up or down.

    It is a linear program, whose solution takes whole images where each has one class. Otherwise it takes parts of
    at most one image a group, and those are rounded.
    """
    shares = members.sum(axis=1) * size / len(ranks)
    solved = linprog(
        ranks,
        A_ub=vstack([members, -members]),
        b_ub=np.concatenate([np.ceil(shares), -np.floor(shares)]),
        A_eq=np.ones((1, len(ranks))),
        b_eq=[size],
        bounds=(0, 1),
        method="highs-ds",
        options={"presolve": False},  # which takes far longer than solving
    )
    if not solved.success:
        raise HowhardError(f"the classes could not be balanced ({solved.message}); add --balance none")
    return np.sort(np.argsort(-solved.x.round(6), kind="stable")[:size])
