"""A batch's scores as CSV, its split into levels, and its report."""

import hashlib
from collections.abc import Iterator
from functools import partial

from analysis.batches.models import Batch
from analysis.batches.scorers import Scorer
from analysis.batches.scoring import finished, prediction_of, read_photo
from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.inspecting.inspection import inspection_of
from analysis.evaluation.scoring import Scores
from analysis.evaluation.splitting.split import split_of
from howhard.files.csv_export import csv_lines
from howhard.progress import Progress
from predictor.inference import Prediction

_NAME = "The batch"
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


def level_lines(batch: Batch, scorer: Scorer, levels: int) -> Iterator[str]:
    """It loads no model, since a web process asks."""
    found = finished(batch, scorer).values_list("name", "score")
    rows = [(name, score) for name, score in found if score is not None]
    scores = Scores(dict(rows), "predicted", "", {name: Prediction(name, score) for name, score in rows})
    return split_of(Collection(_NAME, [Photo(name) for name, _ in rows]), scores, levels).csv()


def report_of(batch: Batch, scorer: Scorer, progress: Progress) -> str:
    progress("Writing the report", 0, 1)
    rows, model = list(finished(batch, scorer)), scorer.load()
    photos = [Photo(row.name, partial(read_photo, row.file_name), file_name=row.path) for row in rows]
    collection = Collection(_NAME, photos)
    for row in rows:
        if row.problem:
            collection.note(f"{row.problem}; left out")
    return inspection_of(collection, Scores.predicted(map(prediction_of, rows), model), model).html()


def version_of(batch: Batch, scorer: Scorer) -> str:
    """It changes with the photos and the model, so that no report outlives what it is about."""
    photos = list(batch.photos.order_by("pk").values_list("pk", flat=True))
    return hashlib.sha256(repr((photos, scorer.key)).encode()).hexdigest()[:24]
