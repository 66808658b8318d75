"""Ranking for a query: what is known before any click, corrected by the clicks as they grow.

A score is a sum of terms in standard deviations over the photos. The query's text has the weight 1. The clicks' weight
grows from 0 towards 2, and goes to likeness to the clicked photos (Rocchio's rule), which needs no negatives, until
there are so many that the paper's detector is the better judge. A clicked photo also gets a lift of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from predictor.concepts.kernels import Expansion

AS_GOOD_AS_TEXT = 80
"""Clicked photos. From here on, the detector also begins to take over from likeness."""
DETECTOR_ALONE = 200
FEW = 5
TIER = 100.0
"""More than any sum of the terms. Only the lift from a thousand clicks or more gets a photo past it."""
PASSED_OVER = 20
"""How often a photo must be shown in vain before that says anything. Most results are never looked at."""
_MISFIT = -0.25  # Rocchio's usual share
_SAMPLE = 5000


@dataclass(frozen=True)
class Feedback:
    """What people have said of some rows of the photos' vectors."""

    clicks: Mapping[int, float] = field(default_factory=dict)
    misfits: Sequence[int] = ()
    detector: Expansion | None = None
    """The paper's, learned from the same clicks. It has no say unless `detector_share` is above 0."""
    counts_as: int | None = None
    """At most this many photos, where the clicks were made for a wider query."""
    passes: Mapping[int, int] = field(default_factory=dict)
    """How often each was shown and not clicked."""

    @property
    def weight(self) -> float:
        photos = min(len(self.clicks), self.counts_as or len(self.clicks))
        return 2 * photos / (photos + AS_GOOD_AS_TEXT)

    @property
    def detector_share(self) -> float:
        return float(np.interp(len(self.clicks), (AS_GOOD_AS_TEXT, DETECTOR_ALONE), (0, 1)))

    def votes(self) -> tuple[list[int], np.ndarray]:
        """The clicked rows, and what each counts. By the logarithm, so that one popular photo is not all there is."""
        return list(self.clicks), np.log2(1 + np.array(list(self.clicks.values()), float))


@dataclass(frozen=True)
class Ranker:
    """Scores any photo by its vectors. An empty one knows nothing, and gives 0."""

    direction: np.ndarray | None = None
    text_direction: np.ndarray | None = None
    curved: tuple[Expansion, ...] = ()
    """RBF detectors. A linear one is part of `direction`."""
    bias: float = 0.0

    def __call__(self, vectors: np.ndarray, text_vectors: np.ndarray | None = None) -> np.ndarray:
        scores = np.full(len(vectors), self.bias)
        if self.direction is not None:
            scores += vectors @ self.direction
        if self.text_direction is not None:
            scores += text_vectors @ self.text_direction
        return sum((detector(vectors) for detector in self.curved), scores)

    @property
    def has_clicks(self) -> bool:
        return self.direction is not None or bool(self.curved)


def fit_ranker(
    vectors: np.ndarray,
    feedback: Sequence[Feedback],
    text_vectors: np.ndarray | None = None,
    query: np.ndarray | None = None,
) -> Ranker:
    """`query` is the vector of the query's text, in the space of `text_vectors`."""
    some = slice(None, None, -(-len(vectors) // _SAMPLE))
    sample, directions, curved, text_direction = vectors[some], [], [], None
    if query is not None and text_vectors is not None:
        text_direction = query * _per_deviation(text_vectors[some] @ query)
    for each in feedback:
        share = each.detector_share if each.detector else 0.0
        if each.clicks and share < 1:
            towards = _likeness(vectors, sample.mean(axis=0), each)
            directions.append(towards * (each.weight * (1 - share) * _per_deviation(sample @ towards)))
        if each.detector and share:
            scale = each.weight * share * _per_deviation(each.detector(sample))
            if each.detector.kernel.name == "linear":
                directions.append(each.detector.direction * scale)
            else:
                curved.append(replace(each.detector, coefficients=each.detector.coefficients * scale, bias=0.0))
    direction = np.sum(directions, axis=0).astype(np.float32) if directions else None
    ranker = Ranker(direction, text_direction, tuple(curved))
    return replace(ranker, bias=-float(ranker(sample, None if text_vectors is None else text_vectors[some]).mean()))


def tiers(count: int, labels: np.ndarray | None, feedback: Feedback) -> np.ndarray:
    """For each photo: 1 if it comes first for its label, -1 if it comes last as a misfit, and otherwise 0.

    `labels` are 1, 0, or NaN where unknown. They give way once clicks on photos that lack the label lead by `FEW`.
    A photo with that many clicks stands among the labelled ones.
    """
    found, (rows, votes) = np.zeros(count, np.int8), feedback.votes()
    if labels is not None and np.nansum(votes * (1 - 2 * labels[rows])) < FEW:
        found[labels == 1] = 1
        found[[row for row, clicks in feedback.clicks.items() if clicks >= FEW]] = 1
    found[list(feedback.misfits)] = -1
    return found


def lifts(count: int, feedback: Sequence[Feedback], has_text: bool) -> np.ndarray:
    """For each photo, the square root of its clicks in the first feedback, times the weights of all the terms.

    A count's square root has the same noise at any size. One click moves a photo by about one standard deviation of
    the scores, which puts no unlikely photo on top, and many clicks outweigh what it looks like.
    """
    found, clicks = np.zeros(count), feedback[0].clicks
    found[list(clicks)] = np.sqrt(list(clicks.values())) * (has_text + sum(each.weight for each in feedback))
    return found


def scores(
    vectors: np.ndarray, feedback: Feedback, prior: np.ndarray | None = None, labels: np.ndarray | None = None
) -> np.ndarray:
    """The whole rule on arrays. `prior` has each photo's score before any click, on any scale, as from the text."""
    start = 0 if prior is None else (prior - prior.mean()) * _per_deviation(prior)
    own = lifts(len(vectors), [feedback], prior is not None) + TIER * tiers(len(vectors), labels, feedback)
    return start + fit_ranker(vectors, [feedback])(vectors) + own


def _likeness(vectors: np.ndarray, centre: np.ndarray, feedback: Feedback) -> np.ndarray:
    """From the average photo towards the clicked ones. Misfits look like what is sought, so they only trim it.

    A click counts less on a photo that was often passed over, and one that always was is a misfit.
    """
    (rows, votes), passes = feedback.votes(), feedback.passes
    counts = np.array([[feedback.clicks[row], max(passes.get(row, 0), PASSED_OVER)] for row in rows])
    votes *= (counts[:, 0] + PASSED_OVER) / counts.sum(axis=1)
    spurned = (row for row, count in passes.items() if count >= PASSED_OVER and row not in feedback.clicks)
    misfits = list(dict.fromkeys([*feedback.misfits, *spurned]))
    against = np.full(len(misfits), _MISFIT * min(votes.sum() / max(len(misfits), 1), 1))
    return (np.append(votes, against) @ (vectors[rows + misfits] - centre)).astype(np.float32)


def _per_deviation(values: np.ndarray) -> float:
    return 1 / spread if (spread := float(values.std())) > 1e-6 else 0.0
