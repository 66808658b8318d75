"""The paper's 50/25/25 split into training, validation and test."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    """Positions in the sequence that was split."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def split_by_key(keys: Sequence[str], seed: int = 0) -> Split:
    """The same keys give the same split in any order, and items with one key land in one part."""
    distinct = sorted(set(keys), key=lambda key: hashlib.sha256(f"{seed}:{key}".encode()).digest())
    place = {key: index / len(distinct) for index, key in enumerate(distinct)}
    parts = np.digitize([place[key] for key in keys], [0.5, 0.75])
    return Split(*(np.flatnonzero(parts == part) for part in range(3)))
