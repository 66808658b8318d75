"""Predicting a study's scores. Each photo's result is kept at once, so a run that is cut short loses nothing."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from django.conf import settings

from analysis.features.photos import photos_of
from analysis.predictors.models import StoredModel
from analysis.predictors.predicting import loaded
from analysis.scores.models import ScoreSet
from analysis.scores.predicted import Predictor, store_predictions, stored_predictions
from annotation.importing.unfinished import wait_until_whole
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.feature_cache import ArrayCache
from predictor.inference import Prediction, predict_each
from predictor.inputs import NamedPhoto
from predictor.learning import Photo
from predictor.model import Model

_KEPT = ("score", "percentile", "low", "high", "unfamiliar", "reasons", "in_words")


def predictor_of(quality: str = "default", model_id: int | None = None, file: Path | None = None) -> Predictor:
    """A stored model, a model file, or else the bundled model of this quality."""
    if model_id:
        stored = StoredModel.objects.select_related("study").defer("predictions").get(pk=model_id)
        return Predictor(loaded(stored.file_name), name=name_of(stored))
    return Predictor(Model.load(file, quality), quality, f"the model {file.name}" if file else "")


def name_of(stored: StoredModel) -> str:
    return f"model {stored.pk} of {stored.study.slug}"


def predict_study(study: Study, predictor: Predictor, use: bool = False, progress: Progress = silent) -> ScoreSet:
    wait_until_whole(study)
    earlier = stored_predictions(study, predictor)
    new = [photo for photo in photos_of(study.images.all()) if photo.name not in earlier]
    predictions = [*earlier.values(), *(each._replace(embedding=None) for each in predicted(new, predictor, progress))]
    progress("Storing the scores", 0, 1)
    return store_predictions(study, predictions, predictor, use)


def predicted(photos: Sequence[Photo], predictor: Predictor, progress: Progress = silent) -> Iterator[Prediction]:
    """With their embeddings. The model sees only the files that it has not seen before, in any study."""
    with closing(ArrayCache(f"predictions-{predictor.key}", settings.FEATURE_CACHE_DIR)) as cache:
        lacking = set(cache.lacking({photo.content_hash for photo in photos}))
        first = {photo.content_hash: photo for photo in reversed(photos) if photo.content_hash in lacking}
        named = [NamedPhoto(key, f"image {photo.name}", photo.source) for key, photo in reversed(first.items())]
        step, done = "Predicting", len(photos) - len(named)
        progress(step, done, len(photos))
        for prediction in predict_each(named, predictor.model) if named else ():
            if prediction.problem:
                raise HowhardError(f"{prediction.problem}; restore the study's photos from a backup")
            cache.put(prediction.image, _packed(prediction))
            progress(step, done := done + 1, len(photos))
        for photo in photos:
            if (kept := cache.get(photo.content_hash)) is None:
                raise HowhardError("the cache of predictions was damaged, and is begun again; try once more")
            facts = json.loads(kept["facts"].item())
            yield Prediction(photo.name, **facts | {"reasons": tuple(facts["reasons"])}, embedding=kept["embedding"])


def _packed(prediction: Prediction) -> np.ndarray:
    facts = json.dumps({name: getattr(prediction, name) for name in _KEPT}).encode()
    embedding = np.asarray(prediction.embedding)
    return np.array((facts, embedding), [("facts", f"S{len(facts)}"), ("embedding", "<f2", embedding.shape)])
