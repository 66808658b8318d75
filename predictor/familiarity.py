"""Whether a picture is like the photos that a model learned from.

Their features are summed up as a normal distribution with a few principal components (Tipping and Bishop, 1999), so a
model file holds no photo's own features. A picture is unfamiliar when it lies further out than nearly all photos that
were held out of such a fit.
"""

from dataclasses import dataclass

import numpy as np

MOST_PHOTOS = 5000
_MOST_FEATURES = 768
_MOST_COMPONENTS = 64
_PHOTOS_A_COMPONENT = 4
_FOLDS = 5
_LEAST_FAMILIAR_SHARE = 0.97


@dataclass(frozen=True, eq=False)
class Familiarity:
    centre: np.ndarray
    gain: np.ndarray
    explained: np.ndarray
    """By feature and component. What a picture has along these counts for less, because photos vary there."""
    limit: np.ndarray
    """One number."""

    def is_unfamiliar(self, features: np.ndarray) -> np.ndarray:
        return ~(self.distance(features) <= self.limit)  # also where the features have overflowed

    def distance(self, features: np.ndarray) -> np.ndarray:
        """Mahalanobis's, squared, up to a factor."""
        scaled = (_thinned(features) - self.centre) * self.gain
        return np.square(scaled).sum(axis=-1) - np.square(scaled @ self.explained).sum(axis=-1)

    @classmethod
    def fit(cls, features: np.ndarray) -> "Familiarity":
        """`features` has a row a photo, and no two are copies, or each would make the other familiar."""
        fold_of = np.arange(len(features)) % _FOLDS
        held_out = [_fit(features[fold_of != fold]).distance(features[fold_of == fold]) for fold in np.unique(fold_of)]
        middle, high, least = np.quantile(np.concatenate(held_out).clip(1e-9), [0.5, 0.9, _LEAST_FAMILIAR_SHARE])
        # About the 99th percentile of a log-normal. Read off directly, that would hang on a small study's oddest photo.
        return _fit(features, max(high**2 / middle, least))


def _fit(features: np.ndarray, limit: float = 0) -> Familiarity:
    # Both load slowly, and predicting needs neither.
    from sklearn.utils.extmath import randomized_svd

    from predictor.one_pass.ridge import floored

    some = _thinned(features)
    centre, gain = some.mean(axis=0), 1 / floored(some.std(axis=0))
    scaled = (some - centre) * gain / len(some) ** 0.5
    count = max(min(_MOST_COMPONENTS, min(some.shape) // _PHOTOS_A_COMPONENT), 1)
    _, spreads, directions = randomized_svd(scaled, count, random_state=0)
    along = np.square(spreads).clip(1e-9)
    elsewhere = (np.square(scaled).sum() - along.sum()) / max(some.shape[1] - count, 1)
    explained = directions.T * np.sqrt((1 - elsewhere / along).clip(0, 0.99))
    return Familiarity(centre, gain, explained.astype(np.float16), np.array(limit, np.float32))


def _thinned(features: np.ndarray) -> np.ndarray:
    """Every so many of them tell as much as all do, and keep the file small."""
    return features[..., :: -(-features.shape[-1] // _MOST_FEATURES)].astype(np.float32)
