"""The paper's 50/25/25 split into training, validation and test, and folds for cross-validation."""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    """Positions in the sequence that was split."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_by_key(keys: Sequence[str], seed: int = 0, for_testing: Collection[str] = ()) -> Split:
    """The same keys give the same split in any order, and items with one key land in one part.

    The keys in `for_testing` go into the test quarter, if they all fit there.
    """
    distinct = _shuffled(keys, seed)
    if len(reserved := set(for_testing).intersection(distinct)) <= len(distinct) // 4:
        distinct.sort(key=reserved.__contains__)
    place = {key: index / len(distinct) for index, key in enumerate(distinct)}
    parts = np.digitize([place[key] for key in keys], [0.5, 0.75])
    return Split(*(np.flatnonzero(parts == part) for part in range(3)))


def folds_by_key(keys: Sequence[str], folds: int) -> np.ndarray:
    """Each item's fold. Items with one key share it."""
    fold = {key: index % folds for index, key in enumerate(_shuffled(keys, seed=0))}
    return np.array([fold[key] for key in keys])


def _shuffled(keys: Sequence[str], seed: int) -> list[str]:
    return sorted(set(keys), key=lambda key: hashlib.sha256(f"{seed}:{key}".encode()).digest())
