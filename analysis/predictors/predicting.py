"""Scoring uploaded photos, in the worker that keeps its models loaded."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

from analysis.predictors.models import StoredModel
from annotation.photos import read_stored
from howhard import storage
from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from howhard.progress import Progress
from predictor.inference import predict_each
from predictor.inputs import NamedPhoto
from predictor.model import BUNDLED, BUNDLED_FAST, Model


def predict_uploads(
    uploads: Sequence[Sequence[str]], model_id: int | None, maps: bool, quality: str, progress: Progress
) -> dict[str, Any]:
    """Scores `uploads`, which pairs each photo's name with its place in storage."""
    progress("Loading the model", 0, 1)
    stored = StoredModel.objects.defer("predictions").get(pk=model_id) if model_id else None
    model = loaded(stored.file_name if stored else None, quality)
    photos = [NamedPhoto(name, name, partial(read_stored, place)) for name, place in uploads]
    predictions = []
    for prediction in predict_each(photos, model, maps=maps):
        predictions.append({name: value for name, value in prediction._asdict().items() if name != "embedding"})
        progress("Predicting", len(predictions), len(photos))
    return {"model": model_id, "quality": quality, "simulated": model.card["simulated"], "predictions": predictions}


@lru_cache(maxsize=3)
def loaded(file_name: str | None, quality: str = "default") -> Model:
    """A model, kept in memory. A stored file is named by its content, so the cache is never stale."""
    if file_name is None:
        return Model.load(quality=quality)
    try:
        data = storage.read(file_name)
    except FileNotFoundError as error:
        raise HowhardError(f"{file_name}: the model's file is missing from storage; train it again") from error
    if content_hash(data) not in file_name:
        raise HowhardError(f"{file_name}: the model's file is damaged; restore it from a backup, or train it again")
    return Model.from_bytes(data, file_name)


@cache
def bundled_hash(quality: str = "default") -> str:
    """For the name of what a bundled model made, since another release may ship another."""
    return content_hash((BUNDLED_FAST if quality == "fast" else BUNDLED).read_bytes())
