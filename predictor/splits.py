"""The paper's 50/25/25 split into training, validation and test, and folds for cross-validation."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    """Positions in the sequence that was split."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray

    @property
    def learning(self) -> np.ndarray:
        return np.concatenate([self.train, self.validation])


def split_by_key(keys: Sequence[str], seed: int = 0) -> Split:
    """The same keys and seed give the same split in any order, and items with one key land in one part."""
    distinct = _shuffled(keys, seed)
    place = {key: index / len(distinct) for index, key in enumerate(distinct)}
    parts = np.digitize([place[key] for key in keys], [0.5, 0.75])
    return Split(*(np.flatnonzero(parts == part) for part in range(3)))


def folds_by_key(keys: Sequence[str], folds: int) -> np.ndarray:
    """Each item's fold. Items with one key share it."""
    fold = {key: index % folds for index, key in enumerate(_shuffled(keys, seed=0))}
    return np.array([fold[key] for key in keys])


def _shuffled(keys: Sequence[str], seed: int) -> list[str]:
    return sorted(set(keys), key=lambda key: hashlib.sha256(f"{seed}:{key}".encode()).digest())
