"""How much of a model's fall from easy to hard images remains between objects of one class and one size."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.stats.resampling import Figure, image_weights


class LikeForLike(NamedTuple):
    plain: Figure
    """The fall in the objects' credit, as they come."""
    remaining: Figure
    """NaN where the two levels have no kind of object in common."""
    compared: int
    """The objects that have their like in the other level."""

    @property
    def share(self) -> Figure | None:
        """None unless there surely is a fall to take a share of."""
        if not (interval := self.plain.interval()) or interval[0] <= 0:
            return None
        plain = np.where(self.plain.draws > 0, self.plain.draws, np.nan)
        return Figure(self.remaining.value / self.plain.value, self.remaining.draws / plain)


def like_for_like(objects: pd.DataFrame, easy: np.ndarray, hard: np.ndarray, by_class: bool) -> LikeForLike:
    """`objects` has `image`, `category`, `area` and `credit`; `easy` and `hard` are images.

    Objects are alike if they share a class and a band of areas that spans a factor of two. The falls within these
    kinds are averaged with Mantel and Haenszel's weights. With `by_class` every class counts alike, as in AP.
    """
    objects = objects[objects["image"].isin(np.concatenate([easy, hard]))]
    bands = np.floor(np.log2(objects["area"].clip(lower=1e-12)))
    objects = objects.assign(kind=objects.groupby([objects["category"], bands], dropna=False).ngroup())
    class_of = pd.factorize(objects.groupby("kind")["category"].first())[0]
    pooled_in = class_of if by_class else np.zeros_like(class_of)
    pooling = sparse.csr_array((np.ones(len(pooled_in)), (pooled_in, np.arange(len(pooled_in)))))
    (easy_count, easy_sum), (hard_count, hard_sum) = (
        _by_kind(objects, images, len(class_of), seed) for seed, images in enumerate((easy, hard))
    )

    def mean(total: np.ndarray, count: np.ndarray) -> np.ndarray:
        return _ratio(_ratio(total, count, 0).sum(axis=0), (count > 0).sum(axis=0))

    plain = mean(pooling @ easy_sum, pooling @ easy_count) - mean(pooling @ hard_sum, pooling @ hard_count)
    both = easy_count + hard_count
    weights = _ratio(easy_count * hard_count, both * (pooling @ both)[pooled_in], 0)
    falls = _ratio(easy_sum, easy_count, 0) - _ratio(hard_sum, hard_count, 0)
    remaining = _ratio((weights * falls).sum(axis=0), weights.sum(axis=0))
    compared = int(both[weights[:, 0] > 0, 0].sum())
    return LikeForLike(Figure.of_bootstrap(plain), Figure.of_bootstrap(remaining), compared)


def _by_kind(objects: pd.DataFrame, images: np.ndarray, kinds: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The number of objects and the sum of their credit, for each kind and each draw."""
    own = objects[objects["image"].isin(images)]
    places = own["kind"].to_numpy(), pd.Index(images).get_indexer(own["image"])
    counts, credits = (
        sparse.csr_array((values, places), (kinds, len(images)))
        for values in (np.ones(len(own)), own["credit"].to_numpy(float))
    )
    drawn = [(counts @ weights, credits @ weights) for weights in image_weights(len(images), seed)]
    return np.hstack([count for count, _ in drawn]), np.hstack([credit for _, credit in drawn])


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0)
