"""How well a concept's clicks alone rank the photos that were not clicked, by the study's labels."""

from dataclasses import replace

import numpy as np

from analysis.concepts.examples import Examples
from analysis.concepts.index import Index, index_of
from analysis.concepts.models import Concept
from analysis.concepts.truth import DEPTH, labels_of
from predictor.concepts.feedback import scores
from predictor.concepts.kernels import Expansion
from predictor.concepts.ranking import ndcg
from predictor.concepts.storing import expansion_of, positives_of


def ndcg_now(concept: Concept) -> float | None:
    index, stored = index_of(concept.stream), concept.stored_detector()
    if not index or not stored or (labels := labels_of(concept, index)) is None:
        return None
    data = bytes(stored.data)
    return ndcg_of_clicks(labels, index, Examples.of(concept), expansion_of(data), positives_of(data))


def ndcg_of_clicks(
    labels: np.ndarray, index: Index, examples: Examples, detector: Expansion, positives: np.ndarray
) -> float | None:
    """Without the examples, and the `positives` that the detector keeps. None if no photo of the class is left."""
    feedback = replace(examples.feedback(index), detector=detector)
    unseen = np.where(np.isin(_fingerprints(index.vectors), _fingerprints(positives)), np.nan, labels)
    unseen[[*feedback.clicks, *feedback.misfits]] = np.nan
    return float(ndcg(unseen, scores(index.vectors, feedback), [DEPTH])[0]) if np.nansum(unseen) else None


def _fingerprints(vectors: np.ndarray) -> np.ndarray:
    """A number for each. Vectors lie on a grid, so the sums are exact, and equal for equal vectors."""
    some = vectors[:, :: max(vectors.shape[1] // 32, 1)].astype(np.float64)
    return some @ np.random.default_rng(0).integers(1 << 32, size=some.shape[1]).astype(np.float64)
