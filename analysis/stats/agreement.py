"""Table 1: how well each person's raw times agree with the mean of the others', on images that they all answered.

The paper's mean includes the person compared with it, which flatters a small group: ten people who agree on nothing
get a tau of 0.2. So `leave_one_out` is the figure to show first, and the paper's stands beside it.
"""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.model_cleaning import is_false_time
from predictor.metrics import MIN_TO_RESAMPLE, RESAMPLES, percentile_interval

MIN_ANNOTATORS = 2
MIN_IMAGES = 3
_ROWS_AT_ONCE = 500


def times_to_rank(responses: pd.DataFrame) -> pd.DataFrame:
    """From checked responses, what the functions below take: a row an answer, whose `rt_ms` is NaN if it is false.

    A time-out counts as its bound, raised if need be so that it is slower than any time of that person's.
    """
    answers = responses[responses["rt_ms"].notna() | responses["at_least_ms"].notna()]
    true = answers[~is_false_time(answers)]
    slowest = np.fmax(true["at_least_ms"], true["rt_ms"] + 1).groupby(true["annotator"]).transform("max")
    return answers[["annotator", "image"]].assign(rt_ms=true["rt_ms"].fillna(slowest))


def shared_images(responses: pd.DataFrame) -> list[Any]:
    """The images to compare people on, where a study has no gold.

    People join from the busiest down while they have images in common, and the group whose size times its shared
    images is largest wins.
    """
    images_of = responses.groupby("annotator")["image"].agg(frozenset)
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
    """A row for each person who answered every one of `images`, in times not all equal, and a column an image."""
    shared = responses[responses["image"].isin(images)]
    shared = shared[shared.groupby("annotator")["image"].transform("nunique") == len(images)]
    times = shared.groupby(["annotator", "image"])["rt_ms"].mean().unstack().reindex(columns=list(images))
    return times[(times.nunique(axis=1) > 1) & (times.count(axis=1) >= MIN_IMAGES)]


def one_against_all(
    responses: pd.DataFrame, images: Collection[Hashable], left_out: Collection[Hashable] = ()
) -> dict[str, Any] | None:
    """The paper's figures, with `leave_one_out` among them. None if too few people answered all of `images`.

    The people in `left_out` count only in the paper's.
    """
    times = complete_times(responses, images)
    if len(times) < MIN_ANNOTATORS or len(images) < MIN_IMAGES:
        return None
    paper = _summarise(times, np.broadcast_to(mean_times(times), times.shape))
    counted = times[~times.index.isin(left_out)]
    others = _summarise(counted, _means_of_others(counted))
    return paper and paper | {
        "annotators": len(times),
        "images": len(images),
        "false_times": int(times.isna().sum().sum()),
        "leave_one_out": others and others | {"annotators": len(counted)},
    }


def in_each_persons_place(predicted: Sequence[float], times: pd.DataFrame) -> dict[str, Any] | None:
    """A model against the very means that the people of `complete_times` are ranked against.

    The mean of everyone has one person more, so it is less noisy, and easier to agree with.
    """
    return _summarise(times.mask(times.notna(), np.broadcast_to(predicted, times.shape)), _means_of_others(times))


def mean_times(times: pd.DataFrame) -> np.ndarray:
    """Each image's mean time, less the usual time of the people in it: a slow person's slip must not make it easy."""
    time, usual, people = _terms(times).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return (time - usual) / people


def _means_of_others(times: pd.DataFrame) -> np.ndarray:
    """For each person, `mean_times` without them."""
    terms = _terms(times)
    time, usual, people = terms.sum(axis=1, keepdims=True) - terms
    return (time - usual) / np.where(people, people, np.nan)


def _terms(times: pd.DataFrame) -> np.ndarray:
    """Summed apart, so that rounding does not break a tie between images."""
    known = times.notna().to_numpy(float)
    return np.array([times.fillna(0).to_numpy(float), known * times.mean(axis=1).to_numpy(float)[:, None], known])


def _summarise(times: pd.DataFrame, others: np.ndarray) -> dict[str, Any] | None:
    """The interval of the mean resamples both the images and the people."""
    own, people = times.to_numpy(), times.index
    if len(people) < MIN_ANNOTATORS:
        return None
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
    known = np.isfinite(own + others)
    own, others, weights = own[known], others[known], weights[:, known]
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
    tied = np.add.reduceat(weights[:, order], starts, axis=1, dtype=np.float64)
    return tied.sum(axis=1) ** 2 - (tied**2).sum(axis=1)
