"""A model's ranking of the shared images, set beside people's own."""

from typing import Any

import pandas as pd

from analysis.findings.cache import cached
from analysis.predictors.models import StoredModel
from analysis.scores.agreement import agreement_of, people_left_out, shared_image_names, shared_times, shared_version
from analysis.stats.agreement import MIN_IMAGES, complete_times, in_each_persons_place, mean_times, one_against_all
from annotation.models import Study
from predictor.metrics import rank_agreement


def predictor_beside_people(study: Study, stored: StoredModel) -> dict[str, Any] | None:
    """The model's tau and people's, on the shared images that have a score from a fit without them.

    `people` and `model_leave_one_out` are ranked against the same means, and `model` against the mean of everyone.
    """

    def compute() -> dict[str, Any] | None:
        shared = shared_image_names(study)
        tested = stored.held_out_scores
        images = [name for name in shared if name in tested]
        if len(images) < MIN_IMAGES or not (found := agreement_of(study)):
            return None
        responses = shared_times(study, imported=found["imported"])
        people = one_against_all(responses, images, left_out := people_left_out(study))
        if not (people and people["leave_one_out"]):
            return None
        predicted, times = [tested[name] for name in images], complete_times(responses, images)
        means = pd.DataFrame({"model": predicted, "people": mean_times(times)}).dropna()
        return {
            "images": len(images),
            "annotators": people["leave_one_out"]["annotators"],
            "model": rank_agreement(means["model"], means["people"]),
            "model_leave_one_out": in_each_persons_place(predicted, times[~times.index.isin(left_out)]),
            "people": people["leave_one_out"],
        }

    return cached(study, "beside-people", (stored.pk, shared_version(study)), compute)
