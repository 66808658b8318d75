"""Table 1: how well each person's times agree with the mean of everyone's."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from predictor.metrics import kendall_tau

MIN_ANNOTATORS = 2
MIN_IMAGES = 3


def one_against_all(responses: pd.DataFrame, images: Collection[Hashable]) -> dict[str, Any] | None:
    """Kendall's tau on raw times over `images`, among the people who answered them all; None if too few did.

    As in the paper, the mean includes the person compared with it, which flatters a small group.
    """
    shared = responses[responses["image"].isin(images)]
    times = shared.groupby(["annotator", "image"])["rt_ms"].mean().unstack().reindex(columns=list(images)).dropna()
    if len(times) < MIN_ANNOTATORS or len(images) < MIN_IMAGES:
        return None
    mean_times = times.mean()
    each = {str(person): tau for person, own in times.iterrows() if (tau := kendall_tau(own, mean_times)) is not None}
    if len(each) < MIN_ANNOTATORS:
        return None
    taus = np.array(list(each.values()))
    return {
        "mean": float(taus.mean()),
        "sd": float(taus.std(ddof=1)),
        "min": float(taus.min()),
        "max": float(taus.max()),
        "annotators": len(taus),
        "images": len(images),
        "each": each,
    }
