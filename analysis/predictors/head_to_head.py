"""Running other models on a stored model's test photos, for its verdict."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from django.conf import settings

from analysis.features.photos import photos_of
from analysis.features.sharing import shared_extraction
from analysis.predictors.models import StoredModel
from analysis.predictors.predicting import loaded
from analysis.predictors.verdicts import Entrant, entrants, keep_result, result_of
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.copies import recognised
from predictor.model import Model
from predictor.rivals import Bench
from predictor.verdict import BUNDLED_NAME, MIN_PHOTOS, Rival


class HeadToHead:
    """Each result is kept as it comes, and only those that are lacking are made."""

    def __init__(self, study: Study, device: str = "auto", progress: Progress = silent, download: bool = False) -> None:
        """Only with `download` is the bundled model's backbone fetched: training on another needs no network."""
        self.study, self.device, self.progress, self.download = study, device, progress, download

    def test(self, stored: StoredModel, active: Sequence[StoredModel]) -> None:
        rivals, others = entrants(stored, active)
        self._run(stored, [*rivals, *others])

    def test_both_ways(self, stored: StoredModel, active: Sequence[StoredModel]) -> None:
        """Tests a model, and adds it to the verdicts on the study's other ones."""
        self.test(stored, active)
        for other in self.study.stored_models.exclude(pk=stored.pk):
            self._run(other, [stored])

    def of_files(self, stored: StoredModel, models: Mapping[str, Model]) -> list[Rival]:
        tested = {row[0] for row in stored.test_predictions}
        return [self._bench.rival(name, model, tested) for name, model in models.items()]

    @shared_extraction()
    def _run(self, stored: StoredModel, models: Sequence[Entrant]) -> None:
        if len(tested := {row[0] for row in stored.test_predictions}) >= MIN_PHOTOS:
            for each in (stored, *models):
                if result_of(stored, each).problem:
                    keep_result(stored, each, self._result(each, tested))

    def _result(self, entrant: Entrant, tested: set[str]) -> Rival:
        if entrant is None:
            return self._bench.rival(BUNDLED_NAME, loaded(None), tested, download=self.download)
        try:
            model = loaded(entrant.file_name)
        except HowhardError as error:
            return Rival("", problem=str(error))
        given = {row[0]: row[2] for row in entrant.predictions} if entrant.study_id == self.study.pk else {}
        return self._bench.rival(f"model {entrant.pk}", model, tested, given)

    @cached_property
    def _bench(self) -> Bench:
        used = {row[0] for rows in self.study.stored_models.values_list("predictions", flat=True) for row in rows}
        photos = [photo for photo in photos_of(self.study.images.all()) if photo.name in used]
        cache = settings.FEATURE_CACHE_DIR
        return Bench(recognised(photos, cache, self.progress), cache, self.device, self.progress)
