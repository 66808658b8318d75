import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def kendall_tau(first: ArrayLike, second: ArrayLike) -> float | None:
    """Kendall's tau-b, which allows for ties. None where it is undefined: one side has no two different values."""
    if len(np.unique(first)) < 2 or len(np.unique(second)) < 2:
        return None
    return float(stats.kendalltau(first, second, variant="b").statistic)


def mean_squared_error(true: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.mean(np.square(np.subtract(true, predicted))))
