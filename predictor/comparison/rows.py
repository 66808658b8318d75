"""One method's predictions, and the figures that the table gives for them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from predictor.kernel_regressors import REGRESSORS, fit_tuned
from predictor.metrics import bootstrap_interval, kendall_tau, mean_interval, rank_agreement
from predictor.splits import Split


@dataclass(frozen=True)
class Row:
    key: str
    label: str
    group: str
    validation: np.ndarray
    test: np.ndarray
    on_scale: bool = True
    """A measure such as the file size only orders photos, and has no MSE."""
    details: dict[str, Any] = field(default_factory=dict)

    def figures(self, scores: np.ndarray, split: Split) -> dict[str, Any]:
        errors = np.square(self.test - scores[split.test])
        return {
            "key": self.key,
            "label": self.label,
            "group": self.group,
            **rank_agreement(self.test, scores[split.test]),
            "mse": float(errors.mean()) if self.on_scale else None,
            "mse_interval": mean_interval(errors) if self.on_scale else None,
            "validation_tau": kendall_tau(self.validation, scores[split.validation]),
            "details": self.details,
        }


def regressed_row(
    key: str, label: str, group: str, gram: np.ndarray, scores: np.ndarray, split: Split, regressor: str = "nu-svr"
) -> Row:
    fit = fit_tuned(REGRESSORS[regressor], gram, scores, split.train, split.validation)
    validation, test = (fit(gram[np.ix_(part, split.train)]) for part in (split.validation, split.test))
    return Row(key, label, group, validation, test, details={REGRESSORS[regressor].setting: fit.setting})


def tau_gain(after: np.ndarray, before: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """The difference in tau. Both are resampled on the same photos, so its interval is narrower than theirs."""

    def gain(photos: np.ndarray) -> float | None:
        first, second = (kendall_tau(guess[photos], truth[photos]) for guess in (after, before))
        return None if first is None or second is None else first - second

    return {"gain": gain(np.arange(len(truth))), "interval": bootstrap_interval(gain, len(truth))}
