"""Inner products of L2-normalised features. They add up level by level, so the long vectors are never formed."""

import numpy as np

from howhard.errors import HowhardError

MAX_PHOTOS = 20_000  # one matrix of their products takes 1.6 GB
_COLUMNS_AT_ONCE = 4096


def check_size(photos: int) -> None:
    if photos > MAX_PHOTOS:
        raise HowhardError(f"the paper's recipe takes at most {MAX_PHOTOS:,} photos; found {photos:,}")


def add_products(total: np.ndarray, features: np.ndarray) -> None:
    for start in range(0, features.shape[1], _COLUMNS_AT_ONCE):
        part = features[:, start : start + _COLUMNS_AT_ONCE].astype(np.float32)
        total += part @ part.T


def lengths(products: np.ndarray) -> np.ndarray:
    """Of the vectors. One of all zeros counts as 1, and so stays zero."""
    squares = products.diagonal()
    return np.sqrt(np.where(squares > 0, squares, 1))


def normalised(products: np.ndarray) -> np.ndarray:
    by = lengths(products)
    return products / by / by[:, None]
