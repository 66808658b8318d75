"""The parts of a bundled model that leave its scores alone: its reasons, and what it finds familiar."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from predictor.bundling.boxes import Boxes
from predictor.familiarity import MOST_PHOTOS, Familiarity
from predictor.metrics import kendall_tau
from predictor.model import Model
from predictor.one_pass.learner import rank_targets
from predictor.one_pass.ridge import floored
from predictor.reasons import PHRASES, Reasons
from predictor.splits import folds_by_key

_PENALTY = 0.5
_FOLDS = 5
_STANDING_OUT = 0.8  # the quantile of the estimates above which a reason is given
_LEAST_TAU = 0.3  # a reason that is estimated worse is never given


def true_reasons(boxes: Boxes) -> list[float]:
    """In the order of `PHRASES`."""
    kinds, hidden = len(np.unique(boxes.classes)), boxes.flags[:, 1].mean()
    return [len(boxes.classes), kinds, -np.log(boxes.areas).mean(), boxes.off_centre.mean(), hidden]


def explained(model: Model, pooled: np.ndarray, boxes: Sequence[Boxes], clusters: Sequence[str]) -> Model:
    """The model with both, from its scored photos. Its card gains the reasons' cross-validated figures."""
    true = np.array([true_reasons(each) for each in boxes])
    targets = np.column_stack([rank_targets(column) for column in true.T]).astype(np.float32)
    wide = pooled.astype(np.float32)
    wide *= (gain := pooled.shape[1] ** -0.5 / floored(wide.std(axis=0)))
    held_out = cross_val_predict(Ridge(_PENALTY), wide, targets, cv=PredefinedSplit(folds_by_key(clusters, _FOLDS)))
    taus = [kendall_tau(*pair) or 0.0 for pair in zip(held_out.T, true.T, strict=True)]
    limits = np.where(np.array(taus) >= _LEAST_TAU, np.quantile(held_out, _STANDING_OUT, axis=0), np.inf)
    fitted = Ridge(_PENALTY).fit(wide, targets)
    _, distinct = np.unique(clusters, return_index=True)
    return replace(
        model,
        card=model.card | {"tau_of_the_reasons": dict(zip(PHRASES, taus, strict=True))},
        reasons=Reasons((fitted.coef_ * gain).T, (fitted.intercept_ - limits).astype(np.float32)),
        familiarity=Familiarity.fit(pooled[distinct[:MOST_PHOTOS]]),
    )
