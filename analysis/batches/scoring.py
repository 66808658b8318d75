"""A batch's predictions. Each photo keeps the key of the model that scored it, and only one model's are ever read."""

from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from analysis.batches.models import Batch, BatchPhoto
from analysis.batches.scorers import Scorer, scorer_of
from annotation.photos import read_stored
from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress
from predictor.inference import Prediction, predict_each
from predictor.inputs import NamedPhoto

AT_ONCE = 24
"""Photos a job. The predict worker is everyone's, so a large batch takes turns with the others."""
_DETAILS = ("percentile", "in_words", "reasons", "heat")


def waiting(batch: Batch, scorer: Scorer) -> QuerySet[BatchPhoto]:
    return batch.photos.exclude(scored_by=scorer.key)


def finished(batch: Batch, scorer: Scorer) -> QuerySet[BatchPhoto]:
    """All the photos, damaged ones too. What is made of a batch is made of the whole."""
    if count := waiting(batch, scorer).count():
        raise HowhardError(f"{scorer} has not scored {count:,} of the photos yet; score them first, or remove them")
    photos = batch.photos.filter(scored_by=scorer.key).order_by("name")
    if not photos.exclude(score=None).exists():
        raise HowhardError("the batch has no photo with a score; add some first")
    return photos


def score_some(batch: Batch, progress: Progress) -> None:
    scorer = scorer_of(batch)
    if not (photos := list(waiting(batch, scorer).order_by("pk").only("name", "path", "file_name")[:AT_ONCE])):
        return
    progress("Loading the model", 0, 1)
    named = [NamedPhoto(photo.name, photo.path, partial(read_photo, photo.file_name)) for photo in photos]
    predictions = []
    for prediction in predict_each(named, scorer.load(), maps=True):
        predictions.append(prediction)
        progress("Predicting", len(predictions), len(photos))
    with transaction.atomic():
        for photo, each in zip(photos, predictions, strict=True):
            BatchPhoto.objects.filter(pk=photo.pk).update(
                scored_by=scorer.key,
                score=each.score,
                low=each.low,
                high=each.high,
                unfamiliar=each.unfamiliar,
                problem=each.problem or "",
                details={name: getattr(each, name) for name in _DETAILS},
                embedding=b"" if each.embedding is None else each.embedding.astype("<f2").tobytes(),
            )


def prediction_of(photo: BatchPhoto) -> Prediction:
    return Prediction(
        photo.name,
        photo.score,
        low=photo.low,
        high=photo.high,
        problem=photo.problem or None,
        unfamiliar=photo.unfamiliar,
        embedding=np.frombuffer(photo.embedding, "<f2").astype(np.float32) if photo.embedding else None,
        **photo.details | {"reasons": tuple(photo.details["reasons"])},
    )


def read_photo(file_name: str) -> bytes:
    try:
        return read_stored(file_name)
    except FileNotFoundError as error:  # such as one that was removed a moment ago
        raise DamagedPhoto("the file is missing from storage; remove it, and add it again") from error
