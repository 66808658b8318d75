"""Having other models score a model's test photos, leaving out those that they learned from in any copy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra
from howhard.files.appearance import look_alikes
from howhard.progress import Progress, silent
from predictor.learning import Photo
from predictor.model import Model
from predictor.one_pass.scorer import OnePassScorer
from predictor.training import Trained, score_each
from predictor.verdict import BUNDLED_NAME, MIN_PHOTOS, Rival, judge
from predictor.weights import is_at_hand

NOT_DOWNLOADED = "its backbone has not been downloaded, which the first `howhard predict` does"


@dataclass(frozen=True)
class Bench:
    photos: Sequence[Photo]
    """As `recognised` gives them, and not only the test photos: a model may know one of those by its look-alike."""
    cache_dir: Path
    device: str = "auto"
    progress: Progress = silent

    def unseen(self, model: Model, tested: Collection[str]) -> list[Photo]:
        """Of the photos named in `tested`, one of each cluster that the model knows nothing of."""
        learned = [photo for photo in self.photos if photo.content_hash in model.learned_from]
        known, wanted = {photo.cluster for photo in learned}, [photo for photo in self.photos if photo.name in tested]
        # Its photos that are here count by their clusters, so that displays of one layout stay apart as in a split.
        elsewhere = model.appearances - {photo.appearance for photo in learned}
        alike = look_alikes((photo.appearance for photo in wanted), elsewhere)
        known |= {photo.cluster for photo, places in zip(wanted, alike, strict=True) if places.size}
        first = {photo.cluster: photo for photo in sorted(wanted, key=lambda p: (p.group, p.name), reverse=True)}
        return [photo for photo in wanted if photo.cluster not in known and first[photo.cluster] is photo]

    def rival(
        self,
        name: str,
        model: Model,
        tested: Collection[str],
        given: Mapping[str, float] | None = None,
        download: bool = True,
    ) -> Rival:
        """`given` has scores that the model is already known to give. A model that cannot run is no error."""
        unseen = self.unseen(model, tested)
        scores = {photo.name: (given or {}).get(photo.name) for photo in unseen}
        if len(unseen) < MIN_PHOTOS or not (missing := [photo for photo in unseen if scores[photo.name] is None]):
            return Rival(name, scores)
        if not download and isinstance(model.scorer, OnePassScorer) and not is_at_hand(model.scorer.extractor.spec):
            return Rival(name, problem=NOT_DOWNLOADED)
        try:
            with naming_missing_extra("it"):
                found = model.scale(self._raw_scores(name, model, missing))[0].tolist()
        except HowhardError as error:
            return Rival(name, problem=str(error))
        return Rival(name, scores | {photo.name: score for photo, score in zip(missing, found, strict=True)})

    def _raw_scores(self, name: str, model: Model, photos: Sequence[Photo]) -> np.ndarray:
        def progress(_: str, done: int, total: int) -> None:
            self.progress(f"Testing {name}", done, total)

        if isinstance(scorer := model.scorer, OnePassScorer):  # training may have cached its features
            return scorer(scorer.extractor.matrix(photos, self.cache_dir, self.device, progress))
        return score_each(scorer, photos, self.device, progress)


def verdict_on(
    trained: Trained, models: Mapping[str, Model], cache_dir: Path, device: str = "auto", progress: Progress = silent
) -> dict[str, Any]:
    """The verdict on a model that was just trained, against the bundled one and `models`."""
    bench = Bench(trained.photos, cache_dir, device, progress)
    truth = {name: true for name, true, _, part in trained.predictions if part == "test"}
    predicted = {name: score for name, _, score, _ in trained.predictions}
    own = {photo.name: predicted[photo.name] for photo in bench.unseen(trained.model, truth)}
    bundled = bench.rival(BUNDLED_NAME, Model.load(), truth, download=False)
    return judge(truth, own, [bundled, *(bench.rival(name, model, truth) for name, model in models.items())])
