"""Is a model better than another? Their taus on the same photos, the interval of the difference, and a sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from predictor.cards import worse_than_the_mean
from predictor.learning_curve import advice
from predictor.metrics import kendall_tau, tau_gain

MIN_PHOTOS = 30
BUNDLED_NAME = "the bundled model"
TOO_FEW = f"a verdict needs {MIN_PHOTOS}"
SIMULATED = "The scores are from simulated annotators, so none of this says anything about people."


@dataclass(frozen=True)
class Rival:
    name: str
    """As it stands in the middle of a sentence."""
    scores: Mapping[str, float | None] = field(default_factory=dict)
    """By name, the test photos that it did not learn from. None where they are too few to be worth scoring."""
    problem: str = ""
    """Why it could not be tested."""


def judge(
    truth: Mapping[str, float], own: Mapping[str, float], rivals: Sequence[Rival], others: Sequence[Rival] = ()
) -> dict[str, Any]:
    """Sets a model's scores of its test photos, `own`, beside each of the `rivals` and then of the `others`.

    All are judged on the photos that none of the rivals learned from, but a rival that would leave too few gets no
    say in that. One that knows some of those photos is judged on the rest, and gets no tau to be listed with.
    """
    common = list(own)
    for rival in rivals:
        if not rival.problem and len(unseen := [name for name in common if name in rival.scores]) >= MIN_PHOTOS:
            common = unseen
    return {
        "test_photos": len(own),
        "photos": len(common),
        "tau": kendall_tau([own[name] for name in common], [truth[name] for name in common]),
        "rivals": [_against(rival, common, truth, own) for rival in rivals],
        "others": [_against(other, common, truth, own) for other in others],
    }


def conclusions(card: Mapping[str, Any], verdict: Mapping[str, Any]) -> list[str]:
    """The sentences that a command prints about a model."""
    said = [worse_than_the_mean(card), *(rival["sentence"] for rival in verdict["rivals"]), advice(card)]
    return [sentence for sentence in (*said, SIMULATED * card["simulated"]) if sentence]


def _against(
    rival: Rival, common: Sequence[str], truth: Mapping[str, float], own: Mapping[str, float]
) -> dict[str, Any]:
    found = {"name": rival.name, "photos": None, "tau": None, "gain": None, "interval": None, "outcome": None}

    def none(reason: str) -> dict[str, Any]:
        return found | {"reason": reason, "sentence": f"No verdict against {rival.name}: {reason}."}

    if len(own) < MIN_PHOTOS:
        return none(f"there are {len(own)} test photos, and {TOO_FEW}")
    if rival.problem:
        return none(rival.problem)
    if len(names := [name for name in common if name in rival.scores]) < MIN_PHOTOS:
        known = f"{len(common) - len(names):,} of the" if names else "all"
        return none(f"it learned from {known} {len(common):,} photos of the test, and {TOO_FEW} that are new to both")
    true, ours, theirs = np.array([[each[name] for name in names] for each in (truth, own, rival.scores)], float)
    if (difference := tau_gain(ours, theirs, true))["interval"] is None:
        return none("a model or the study gives nearly all of the test photos one score")
    (low, high), gain, tau = difference["interval"], difference["gain"], kendall_tau(theirs, true)
    if low > 0:
        outcome, opening = "better", f"This model is better than {rival.name}"
    elif high < 0:
        outcome, opening = "worse", f"This model is worse than {rival.name}"
    else:
        outcome, opening = "undecided", f"The test cannot tell this model from {rival.name}"
    return found | {
        "photos": len(names),
        "tau": tau if len(names) == len(common) else None,
        "gain": gain,
        "interval": [low, high],
        "outcome": outcome,
        "reason": None,
        "sentence": f"{opening}: tau {tau + gain:.3f} against {tau:.3f} on {len(names):,} photos that neither learned "
        f"from, a difference of {gain:+.3f} (95% interval {low:+.3f} to {high:+.3f}).",
    }
