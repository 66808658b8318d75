"""A batch's scores as CSV, and as the collection that a report or a split is made of."""

import hashlib
from collections.abc import Iterator
from functools import partial

from analysis.batches.models import Batch
from analysis.batches.scorers import Scorer
from analysis.batches.scoring import finished, prediction_of, read_photo
from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.scoring import Scores
from howhard.files.csv_export import csv_lines

_COLUMNS = ("image", "score", "percentile", "low", "high", "unfamiliar", "reasons", "origin", "simulated", "model")


def score_lines(batch: Batch, scorer: Scorer) -> Iterator[str]:
    """The columns of `predict --details`, then those by which an import knows that a model made them."""
    scored = map(prediction_of, list(finished(batch, scorer).exclude(score=None)))
    rows = (
        [
            each.image,
            *(round(getattr(each, name), 4) for name in _COLUMNS[1:5]),
            *(each.unfamiliar, "; ".join(each.reasons), "predicted", scorer.simulated, str(scorer)),
        ]
        for each in scored
    )
    return csv_lines(_COLUMNS, rows)


def collection_of(batch: Batch, scorer: Scorer) -> tuple[Collection, Scores]:
    rows = list(finished(batch, scorer))
    collection = Collection("the batch", [Photo(row.name, partial(read_photo, row.file_name)) for row in rows])
    for row in rows:
        if row.problem:
            collection.note(f"{row.problem}; left out")
    return collection, Scores.predicted(map(prediction_of, rows), scorer.load())


def version_of(batch: Batch, scorer: Scorer) -> str:
    """It changes with the photos and the model, so that no report outlives what it is about."""
    photos = list(batch.photos.order_by("pk").values_list("pk", flat=True))
    return hashlib.sha256(repr((photos, scorer.key)).encode()).hexdigest()[:24]
