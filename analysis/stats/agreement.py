"""Table 1: how well each person's raw times agree with the mean of the others', on images that they all answered.

The paper's mean includes the person compared with it, which flatters a small group: ten people who agree on nothing
get a tau of 0.2. So `leave_one_out` is the figure to show first, and the paper's stands beside it.
"""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from predictor.metrics import MIN_TO_RESAMPLE, RESAMPLES, percentile_interval

MIN_ANNOTATORS = 2
MIN_IMAGES = 3
_ROWS_AT_ONCE = 500


def shared_images(responses: pd.DataFrame) -> list[Any]:
    """The images to compare people on, where a study has no gold.

    People join from the busiest down while they have images in common, and the group whose size times its shared
    images is largest wins.
    """
    images_of = responses.dropna(subset="rt_ms").groupby("annotator")["image"].agg(frozenset)
    best: frozenset = frozenset()
    best_size = 0
    ordered = sorted(images_of, key=lambda images: (-len(images), sorted(images)))
    common, people = ordered[0] if ordered else best, 1
    for images in ordered[1:]:
        if len(narrower := common & images) >= MIN_IMAGES:
            common, people = narrower, people + 1
            if people * len(common) > best_size:
                best, best_size = common, people * len(common)
    return sorted(best)


def complete_times(responses: pd.DataFrame, images: Collection[Hashable]) -> pd.DataFrame:
    """A row for each person who has a time for every one of `images`, not all equal, and a column an image."""
    shared = responses[responses["image"].isin(images)]
    times = shared.groupby(["annotator", "image"])["rt_ms"].mean().unstack().reindex(columns=list(images)).dropna()
    return times[times.nunique(axis=1) > 1]


def one_against_all(responses: pd.DataFrame, images: Collection[Hashable]) -> dict[str, Any] | None:
    """The paper's figures, with `leave_one_out` among them. None if too few people answered all of `images`."""
    times = complete_times(responses, images)
    if len(times) < MIN_ANNOTATORS or len(images) < MIN_IMAGES:
        return None
    own = times.to_numpy()
    total = own.sum(axis=0)
    paper, left_out = (
        _summarise(own, means, times.index) for means in (np.broadcast_to(total, own.shape), total - own)
    )
    return paper and paper | {"annotators": len(own), "images": len(images), "leave_one_out": left_out}


def in_each_persons_place(predicted: Sequence[float], times: pd.DataFrame) -> dict[str, Any] | None:
    """A model against the very means that the people of `complete_times` are ranked against.

    The mean of everyone has one person more, so it is less noisy, and easier to agree with.
    """
    own = times.to_numpy()
    return _summarise(np.broadcast_to(predicted, own.shape), own.sum(axis=0) - own, times.index)


def _summarise(own: np.ndarray, others: np.ndarray, people: pd.Index) -> dict[str, Any] | None:
    """The interval of the mean resamples both the images and the people."""
    rng, images = np.random.default_rng(0), own.shape[1]
    weights = np.vstack([np.ones(images), rng.multinomial(images, np.full(images, 1 / images), RESAMPLES)])
    results = np.array([_weighted_taus(*pair, weights.astype(np.float32)) for pair in zip(own, others, strict=True)])
    defined = np.isfinite(results[:, 0, 0])
    if defined.sum() < MIN_ANNOTATORS:
        return None
    taus, pairs, resampled = results[defined, 0, 0], results[defined, 1, 0], results[defined, 0, 1:]
    means = np.take_along_axis(resampled, rng.integers(len(taus), size=resampled.shape), axis=0).mean(axis=0)
    return {
        "mean": float(taus.mean()),
        "sd": float(taus.std(ddof=1)),
        "min": float(taus.min()),
        "max": float(taus.max()),
        "interval": percentile_interval(means) if images >= MIN_TO_RESAMPLE else None,
        "pairs": float(pairs.mean()),
        "each": dict(zip(map(str, people[defined]), taus.tolist(), strict=True)),
    }


def _weighted_taus(own: np.ndarray, others: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tau-b and the share of pairs in order, for each row of `weights`, which says how often each image is drawn.

    Sums over pairs are quadratic forms in the weights, so all resamples cost one matrix product.
    """
    concordance = np.zeros(len(weights))
    for start in range(0, len(own), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        signs = np.sign((own[rows, None] - own) * (others[rows, None] - others)).astype(np.float32)
        concordance += ((weights @ signs.T) * weights[:, rows]).sum(axis=1, dtype=np.float64)
    own_pairs, other_pairs = _untied(own, weights), _untied(others, weights)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.array([concordance / np.sqrt(own_pairs * other_pairs), (1 + concordance / other_pairs) / 2])


def _untied(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(values)
    starts = np.flatnonzero(np.diff(values[order], prepend=np.nan) != 0)
    return len(values) ** 2 - (np.add.reduceat(weights[:, order], starts, axis=1, dtype=np.float64) ** 2).sum(axis=1)
