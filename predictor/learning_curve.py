"""Are more photos worth paying for? Tau by the number of photos learned from, on a study's own scores.

The photos that a model learned from are cut into 2, 4 and 8 parts. A fit to each part is judged on the photos outside
it, and the model itself by its leave-one-out scores. The test photos take no part.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from howhard.progress import Progress, silent
from predictor.copies import one_of_each_cluster
from predictor.learning import ScoredPhoto
from predictor.metrics import kendall_tau, tau_gain
from predictor.splits import folds_by_key

MIN_PHOTOS = 60
WORTHWHILE = 0.02
"""In tau, which is one more pair of photos in a hundred in the right order."""
_PARTS = (8, 4, 2)
_SMALLEST_PART = 15
_Z_95 = 1.96


def learning_curve(
    photos: Sequence[ScoredPhoto],
    left_out: np.ndarray,
    refit: Callable[[np.ndarray], np.ndarray],
    progress: Progress = silent,
) -> dict[str, Any] | None:
    """`left_out` and `refit` are a `Fit`'s. None where the photos are too few, or their scores too alike."""
    counted = one_of_each_cluster(photos)
    if len(counted) < MIN_PHOTOS:
        return None
    scores, points = np.array([photo.score for photo in photos]), []
    for parts in (parts for parts in _PARTS if len(counted) // parts >= _SMALLEST_PART):
        part_of, judged = folds_by_key([photo.cluster for photo in photos], parts), []
        for part in range(parts):
            progress(f"Learning from 1/{parts} of the photos", part, parts)
            outside = counted[part_of[counted] != part]
            judged.append((left_out[outside], refit(np.flatnonzero(part_of == part))[outside], scores[outside]))
        taus = [kendall_tau(guess, truth) or 0.0 for _, guess, truth in judged]
        points.append({"photos": len(counted) // parts, "tau": float(np.mean(taus))})
    halves = [tau_gain(*half) for half in judged]
    if not all(half["interval"] for half in halves):
        return None
    gain = float(np.mean([half["gain"] for half in halves]))
    # Each half is judged by fits to the other, so their errors go together, and averaging does not shrink them.
    margin = _Z_95 * float(np.mean([half["error"] for half in halves]))
    points.append({"photos": len(counted), "tau": kendall_tau(left_out[counted], scores[counted]) or 0.0})
    return {"points": points, "gain": gain, "interval": [gain - margin, gain + margin]}


def advice(card: Mapping[str, Any]) -> str:
    """What the last doubling of the photos gained, and what that says of the next."""
    if not (curve := card.get("learning_curve")):
        return (
            f"No learning curve: training draws one with the default recipe, from {MIN_PHOTOS * 4 // 3} photos "
            "whose scores differ."
        )
    (low, high), (*_, half, whole) = curve["interval"], curve["points"]
    if high < WORTHWHILE:
        opening = "More photos are unlikely to be worth paying for"
    elif low > 0:
        opening = "More photos should still help"
    else:
        opening = "These photos cannot tell whether more would help"
    return (
        f"{opening}: doubling those learned from, from {half['photos']:,} to {whole['photos']:,}, changed tau by "
        f"{curve['gain']:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )
