"""A whole collection on one scale: people's scores where there are any, and otherwise linked predictions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import current_score_set
from analysis.stats.linking import Link, fit_link
from annotation.models import Study
from howhard.errors import HowhardError

COLUMNS = (
    *("image", "score", "origin", "standard_error", "low", "high", "predicted_score", "unfamiliar"),
    *("score_set", "simulated", "file_name"),
)


class OneScale:
    """Of people's current scores and the active predicted set, or else the newest. With only one, on its own scale."""

    def __init__(self, study: Study, score_again: bool = True) -> None:
        self.peoples = study.score_sets.of_people()
        if self.peoples and score_again:
            self.peoples = current_score_set(study)
        self.models = study.score_sets.predicted().order_by("-is_active", "-pk").first()
        self.measured, self.predicted = _by_image(self.peoples, "standard_error"), _by_image(self.models, "prediction")
        self.images = list(study.images.order_by("name").values_list("pk", "name", "file_name", "copy_group"))
        self.unmeasured = [pk for pk, *_, group in self.images if group and pk not in self.measured]
        if lacking := sum(pk not in self.predicted for pk in self.unmeasured):
            raise HowhardError(
                f"{lacking:,} of the photos have no score yet; press Predict scores on the Scores page, or run "
                f"`howhard score {study.slug} --method predicted`"
            )
        if not (self.measured or self.predicted):
            raise HowhardError(f"the study {study.slug} has no scores yet")
        self.link = self._link() if self.measured and self.unmeasured else None

    def about(self) -> str:
        if not self.measured:
            return f"All {len(self.unmeasured):,} scores are predicted, on the scale of {self.models}."
        if not self.link:
            return f"Every photo has a score in {self.peoples}, so none is predicted."
        return (
            f"{len(self.measured):,} scores are from {self.peoples}. The other {len(self.unmeasured):,} are from "
            f"{self.models}, put on that scale by a line through {self.link.photos:,} photos that have both "
            f"(correlation {self.link.correlation:.2f})."
        )

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """As `COLUMNS`. An image with neither a photo nor a score has no row."""
        for pk, name, file_name, _ in self.images:
            predicted, said = self.predicted.get(pk, (None, dict[str, Any]()))
            if self.peoples and pk in self.measured:
                score, error = self.measured[pk]
                scored: tuple[Any, ...] = (score, "measured", error, None, None)
                source = self.peoples.pk, self.peoples.simulated
            elif self.models and predicted is not None:
                score, low, high = self.link(predicted) if self.link else (predicted, said["low"], said["high"])
                scored = (score, "predicted", None, low, high)
                source = self.models.pk, self.models.simulated or bool(self.peoples and self.peoples.simulated)
            else:
                continue
            yield name, *scored, predicted, said.get("unfamiliar"), *source, file_name

    def _link(self) -> Link:
        """A model does too well on photos that it learned from, so they count only for a collection of such photos."""
        are_learned = np.mean([self.predicted[pk][1]["learned"] for pk in self.unmeasured]) > 0.5
        both = {group: pk for pk, *_, group in self.images if pk in self.measured and pk in self.predicted}.values()
        fair = [pk for pk in both if are_learned or not self.predicted[pk][1]["learned"]]
        try:
            return fit_link(*(np.array([scores[pk][0] for pk in fair]) for scores in (self.predicted, self.measured)))
        except HowhardError as error:
            learned = f", besides {len(both) - len(fair):,} that the model learned from" * (len(fair) < len(both))
            raise HowhardError(
                f"{error}{learned}; measure more photos, or predict with another model. Each score set still exports "
                "on its own scale"
            ) from error


def _by_image(score_set: ScoreSet | None, column: str) -> dict[int, tuple[float, Any]]:
    rows = score_set.scores.values_list("image", "score", column) if score_set else ()
    return {image: (score, more) for image, score, more in rows}
