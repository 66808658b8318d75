"""How often the intervals of verdicts and learning curves hold the truth: `python -m benchmarks.predictor.verdicts`.

For normal variables the true tau is 2/pi times the arcsine of the correlation. For half of VOC's photos it is
scipy's tau on all the photos that no fit has learned from.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

from benchmarks.predictor.voc import scored_photos
from howhard.locations import data_dir
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.learning import ScoredPhoto
from predictor.learning_curve import advice, learning_curve
from predictor.metrics import tau_gain
from predictor.one_pass.learner import pooled_features, rank_targets
from predictor.one_pass.ridge import Ridge
from predictor.splits import split_by_key

TEST_PHOTOS = (30, 75, 250)
RNG = np.random.default_rng(1)


def share_held(intervals, truth) -> str:
    low, high = np.transpose(intervals)
    return f"{np.mean((low <= truth) & (truth <= high)):.1%}"


def normal_variables(draws: int) -> None:
    for first, second, between in ((0.7, 0.7, 0.85), (0.7, 0.5, 0.6)):
        covariance = [[1, between, first], [between, 1, second], [first, second, 1]]
        true_gain = 2 / np.pi * (np.arcsin(first) - np.arcsin(second))
        samples = (RNG.multivariate_normal(np.zeros(3), covariance, (draws, size)) for size in TEST_PHOTOS)
        held = [share_held([tau_gain(*draw.T)["interval"] for draw in sample], true_gain) for sample in samples]
        print(f"| normal variables | {true_gain:.3f} | {' | '.join(held)} |")


def real_models(features: np.ndarray, scores: np.ndarray, draws: int) -> None:
    first, second = (
        features[400:] @ Ridge(features[rows]).fit(rank_targets(scores[rows])).weights
        for rows in (slice(300), slice(300, 400))
    )
    population = np.array([first, second, scores[400:]])
    true_gain = kendalltau(first, scores[400:]).statistic - kendalltau(second, scores[400:]).statistic
    samples = (RNG.integers(len(first), size=(draws, size)) for size in TEST_PHOTOS)
    held = [share_held([tau_gain(*population[:, at])["interval"] for at in sample], true_gain) for sample in samples]
    print(f"| VOC, fits to 300 and to 100 photos | {true_gain:.3f} | {' | '.join(held)} |")


def one_curve(features: np.ndarray, scores: np.ndarray, size: int) -> tuple[dict, float]:
    """A study's curve, and what its last doubling gains on the photos outside the study."""
    study, rest = np.split(RNG.permutation(len(scores)), [size])
    ours, weights = features[study], []

    def refit(rows: np.ndarray) -> np.ndarray:
        weights.append(Ridge(ours[rows]).fit(rank_targets(scores[study[rows]])).weights)
        return ours @ weights[-1]

    whole = Ridge(ours).fit(rank_targets(scores[study]))
    curve = learning_curve([ScoredPhoto(str(at), str(at), bytes, scores[at]) for at in study], whole.left_out, refit)
    guesses = features @ np.array([*weights[-2:], whole.weights], np.float32).T
    *halves, last = (kendalltau(guess, scores[rest]).statistic for guess in guesses[rest].T)
    return curve, last - np.mean(halves)


def curves(label: str, features: np.ndarray, scores: np.ndarray, size: int, draws: int) -> None:
    found, gains = zip(*(one_curve(features, scores, size) for _ in range(draws)), strict=True)
    intervals = [curve["interval"] for curve in found]
    said = Counter(advice({"learning_curve": curve}).partition(":")[0] for curve in found)
    print(
        f"| {label}, {size:,} photos | {np.mean(gains):.3f} | {np.mean([curve['gain'] for curve in found]):.3f} | "
        f"{share_held(intervals, gains)} | {np.ptp(intervals, axis=1).mean():.3f} | {dict(said)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--curves", type=int, default=200)
    parser.add_argument("--cache", type=Path, default=data_dir() / "features")
    given = parser.parse_args()
    photos = scored_photos()
    photos = [photos[at] for at in split_by_key([photo.content_hash for photo in photos]).train]
    features = pooled_features(photos, DEFAULT_BACKBONE, given.cache, "cpu")[0].astype(np.float32)
    scores = np.array([photo.score for photo in photos])
    print(f"| two models | true difference | {' | '.join(map(str, TEST_PHOTOS))} test photos |\n|---|---|---|---|---|")
    normal_variables(given.draws)
    real_models(features, scores, given.draws)
    print("\n| learning curves | true gain | estimate | held | width | advice |\n|---|---|---|---|---|---|")
    for size in (75, 300):
        curves("VOC", features, scores, size, given.curves)
    features = RNG.normal(size=(12_000, 200)).astype(np.float32) / np.arange(1, 201, dtype=np.float32) ** 0.5
    curves("a noisy line", features, features.sum(axis=1) + RNG.normal(0, 2, len(features)), 1200, given.curves // 2)


if __name__ == "__main__":
    main()
