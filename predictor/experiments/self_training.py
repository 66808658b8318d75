"""Self-training with the paper's six ways of picking photos (its section 4.2), and two variants that explain them.

Each class is a problem of its own: a linear SVM labels the photos that are picked, and is trained again with them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.svm import SVC

from howhard.errors import HowhardError
from predictor.experiments.descriptions import predicted_difficulty, unit_features
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.experiments.results import finding, over_repeats
from predictor.experiments.settings import SelfTraining
from predictor.metrics import average_precision

PAPERS_CLASSES = ("aeroplane", "bird", "car", "cat", "chair", "dog", "person")
PAPERS_TRAINING_PHOTOS, PAPERS_START, PAPERS_SHORTLIST = 5717, 500, 2000
AS_PAPER, BALANCED = "The paper's protocol", "Class-balanced selection"
BASIC, TRUE_LABELS = "BASIC", " with true labels"
MAX_PHOTOS = 30_000  # the products of their pairs take about 2 GB
_GROWTH = 3
_COMMON = 0.05


class Pool(NamedTuple):
    """What a heuristic may know of each unlabelled photo."""

    human: np.ndarray
    predicted: np.ndarray
    luck: np.ndarray
    shortlist: int
    confidence: np.ndarray

    def narrowed(self, free: np.ndarray, decisions: np.ndarray) -> "Pool":
        return Pool(self.human[free], self.predicted[free], self.luck[free], self.shortlist, np.abs(decisions))


def _easiest_of_the_least_confident(pool: Pool) -> np.ndarray:
    doubtful = np.argsort(pool.confidence, kind="stable")
    listed = doubtful[: pool.shortlist]
    return np.concatenate([listed[np.argsort(pool.predicted[listed], kind="stable")], doubtful[pool.shortlist :]])


HEURISTICS: dict[str, Callable[[Pool], np.ndarray]] = {
    "RAND": lambda pool: np.argsort(pool.luck),
    "GTdifficulty": lambda pool: np.argsort(pool.human, kind="stable"),
    "PRdifficulty": lambda pool: np.argsort(pool.predicted, kind="stable"),
    "HIconfidence": lambda pool: np.argsort(-pool.confidence, kind="stable"),
    "LOconfidence": lambda pool: np.argsort(pool.confidence, kind="stable"),
    "LOconfidence+PRdifficulty": _easiest_of_the_least_confident,
}
"""Each puts the pool in the order in which it would take it."""


@dataclass(frozen=True)
class Problem:
    """One class and one repeat. Positions are among the training photos."""

    gram: np.ndarray
    to_test: np.ndarray
    labels: np.ndarray
    test_labels: np.ndarray
    pool: Pool
    labelled: np.ndarray
    c: float

    def grow(self, heuristic: str, sizes: list[int], balanced: bool) -> tuple[list[float], np.ndarray]:
        """The test AP at each size, and the counts of the added photos by true label and by given label."""
        used, given = self.labelled, self.labels[self.labelled]
        free, prior = np.setdiff1d(np.flatnonzero(~np.isnan(self.labels)), used), given.mean()
        foretold, precisions = prior * (len(used) + len(free)), []
        for size in sizes:
            decisions, on_test = self._fit(used, given)
            precisions.append(average_precision(self.test_labels, on_test))
            if size == sizes[-1] or not free.size:
                continue
            count, decisions = sizes[len(precisions)] - size, decisions[free]
            if balanced:  # move the boundary to where the pool has as many positives as the labelled set foretells
                decisions -= np.quantile(decisions, np.clip(1 - (foretold - given.sum()) / len(free), 0, 1))
            ranked = HEURISTICS[heuristic.removesuffix(TRUE_LABELS)](self.pool.narrowed(free, decisions))
            if balanced:
                wanted = np.clip(round(prior * (len(used) + count) - given.sum()), 0, count)
                positives = ranked[decisions[ranked] > 0][:wanted]
                ranked = np.concatenate([positives, ranked[decisions[ranked] <= 0]])
            picked = ranked[:count]
            guesses = self.labels[free[picked]] if heuristic.endswith(TRUE_LABELS) else decisions[picked] > 0
            used, given, free = np.append(used, free[picked]), np.append(given, guesses), np.delete(free, picked)
        added = slice(len(self.labelled), None)
        return precisions, np.bincount((2 * self.labels[used[added]] + given[added]).astype(int), minlength=4)

    def _fit(self, used: np.ndarray, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            svm = SVC(kernel="precomputed", C=self.c).fit(self.gram[np.ix_(used, used)], given)
        support, weights = used[svm.support_], svm.dual_coef_[0].astype(np.float32)
        return weights @ self.gram[support] + svm.intercept_[0], weights @ self.to_test[support] + svm.intercept_[0]


def run(data: LabelledPhotos, settings: SelfTraining, context: RunContext) -> dict[str, Any]:
    if len(data.photos) > MAX_PHOTOS:
        raise HowhardError(f"self-training takes at most {MAX_PHOTOS:,} photos; set `photos` to use a sample")
    train, test, split = data.halves(settings.seed)
    classes = _classes(data, train, test)
    share = min(1, len(train) / PAPERS_TRAINING_PHOTOS)
    start = settings.start or max(round(PAPERS_START * share / 10) * 10, 10)
    shortlist = settings.shortlist or round(PAPERS_SHORTLIST * share)
    if start < 2 or _GROWTH * start > len(train):
        raise HowhardError(
            f"{start} labelled photos cannot grow to {_GROWTH} times that among {len(train)} to train on"
        )
    sizes = [*range(start, _GROWTH * start, settings.step), _GROWTH * start]
    predicted, source = predicted_difficulty(data, settings.backbone, context)
    features = unit_features(data, settings.backbone, train, context)
    gram, to_test, human = features[train] @ features[train].T, features[train] @ features[test].T, data.scores[train]
    names = [name for name in HEURISTICS if name != "GTdifficulty" or np.isfinite(human).mean() >= 0.5]
    controls = [name + TRUE_LABELS for name in ("RAND", "PRdifficulty")]
    runs = [*((AS_PAPER, name) for name in names + controls), *((BALANCED, name) for name in names)]

    precisions = np.empty((settings.repeats, len(runs), len(classes), len(sizes)))
    counts, rng = np.zeros((len(runs), 4), int), np.random.default_rng(settings.seed)
    for repeat in range(settings.repeats):
        context.progress("Self-training", repeat, settings.repeats)
        drawn, luck = rng.permutation(len(train)), rng.random(len(train))
        pool = Pool(human, predicted[train], luck, shortlist, confidence=np.zeros(len(train)))
        for column, at in enumerate(classes):
            labels = data.labels[train, at]
            labelled = _first_with_both_labels(drawn, labels, start)
            problem = Problem(gram, to_test, labels, data.labels[test, at], pool, labelled, settings.c)
            for number, (variant, name) in enumerate(runs):
                precisions[repeat, number, column], added = problem.grow(name, sizes, variant == BALANCED)
                counts[number] += added
    return {
        "difficulty": source,
        "split": {"how": split, "train": len(train), "test": len(test)},
        "classes": [data.classes[at] for at in classes],
        "start": start,
        "shortlist": shortlist,
        "x": sizes,
        **_summary(dict(zip(runs, precisions.mean(axis=2).swapaxes(0, 1), strict=True))),
        "added": [_added(*each, its) for each, its in zip(runs, counts, strict=True)],
    }


def _classes(data: LabelledPhotos, train: np.ndarray, test: np.ndarray) -> list[int]:
    """The paper's seven where the study has them, and otherwise by its rule: more than 5% of the photos."""
    usable = data.in_both(train, test).tolist()
    if len(papers := [at for at in usable if data.classes[at] in PAPERS_CLASSES]) == len(PAPERS_CLASSES):
        return papers
    return [at for at in usable if np.nanmean(data.labels[train, at]) > _COMMON] or usable


def _first_with_both_labels(drawn: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """An SVM needs one of each, so the first positive and the first negative of the draw are always in."""
    known = drawn[~np.isnan(labels[drawn])]
    firsts = [known[labels[known] == label][0] for label in (0, 1)]
    return np.concatenate([firsts, known[~np.isin(known, firsts)]])[:count]


def _summary(by_run: dict[tuple[str, str], np.ndarray]) -> dict[str, Any]:
    """The curves and findings, from `by_run`, which has the mAP by repeat and size."""
    basic = by_run[AS_PAPER, "RAND"][:, :1] * np.ones_like(by_run[AS_PAPER, "RAND"])
    by_run = {(AS_PAPER, BASIC): basic, (BALANCED, BASIC): basic} | by_run
    claims = [
        (AS_PAPER, "PRdifficulty", BASIC),
        (AS_PAPER, "GTdifficulty", BASIC),
        (AS_PAPER, "LOconfidence+PRdifficulty", BASIC),
        (AS_PAPER, "PRdifficulty", "RAND"),
        (AS_PAPER, BASIC, "RAND"),
        (AS_PAPER, BASIC, "LOconfidence"),
        (AS_PAPER, "PRdifficulty" + TRUE_LABELS, BASIC),
        (BALANCED, "PRdifficulty", BASIC),
        (BALANCED, "PRdifficulty", "RAND"),
    ]
    return {
        "curves": {
            variant: {name: over_repeats(values) for (its, name), values in by_run.items() if its == variant}
            for variant in (AS_PAPER, BALANCED)
        },
        "findings": [
            finding(
                f"{'Balanced: ' * (variant == BALANCED)}{better} beats {worse}",
                over_repeats((by_run[variant, better] - by_run[variant, worse])[:, -1]),
            )
            for variant, better, worse in claims
            if (variant, better) in by_run
        ],
    }


def _added(variant: str, heuristic: str, counts: np.ndarray) -> dict[str, Any]:
    _, false_positives, missed, hits = counts.tolist()
    return {
        "variant": variant,
        "heuristic": heuristic,
        "wrong": (false_positives + missed) / max(int(counts.sum()), 1),
        "positives_called_negative": missed / (missed + hits) if missed + hits else None,
    }
