"""One method's predictions, and the figures that the table gives for them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from predictor.kernel_regressors import REGRESSORS, fit_tuned
from predictor.metrics import kendall_tau, mean_interval, rank_agreement
from predictor.scale import Scale
from predictor.splits import Split


@dataclass(frozen=True)
class Row:
    key: str
    label: str
    group: str
    validation: np.ndarray
    test: np.ndarray
    """The method's raw values, like `validation`."""
    details: dict[str, Any] = field(default_factory=dict)
    train: np.ndarray | None = None
    """Held-out raw values of the training photos, where the method has them."""

    def figures(self, scores: np.ndarray, split: Split) -> dict[str, Any]:
        """Every method's MSE is taken on the scale that training would give it."""
        scale = Scale.of_split(self.train, self.validation, scores, split)
        errors = np.square(scale(self.test)[0] - scores[split.test])
        return {
            "key": self.key,
            "label": self.label,
            "group": self.group,
            **rank_agreement(self.test, scores[split.test]),
            "mse": float(errors.mean()),
            "mse_interval": mean_interval(errors),
            "validation_tau": kendall_tau(self.validation, scores[split.validation]),
            "details": self.details,
        }


def regressed_row(
    key: str, label: str, group: str, gram: np.ndarray, scores: np.ndarray, split: Split, regressor: str = "nu-svr"
) -> Row:
    fit = fit_tuned(REGRESSORS[regressor], gram, scores, split.train, split.validation)
    validation, test = (fit(gram[np.ix_(part, split.train)]) for part in (split.validation, split.test))
    return Row(key, label, group, validation, test, details={REGRESSORS[regressor].setting: fit.setting})
