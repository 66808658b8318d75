"""Scoring any photo with a trained model."""

import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from howhard.extras import naming_missing_extra
from howhard.files import photos
from predictor.cards import scale_in_words
from predictor.features import Source
from predictor.inputs import NamedPhoto, PhotoLike, as_many, each_photo, name_photos
from predictor.maps import heat_of
from predictor.model import Model

if TYPE_CHECKING:
    import pandas as pd

DETAILS = ("percentile", "low", "high", "unfamiliar", "reasons")
CANNOT_TELL = (
    "This model's file is older, and cannot tell which pictures are unfamiliar to it; train it again for that."
)
MANY_UNFAMILIAR = 0.1


class Prediction(NamedTuple):
    image: str
    score: float | None = None
    percentile: float | None = None
    """From 0 to 100, among the photos that the model learned from."""
    low: float | None = None
    high: float | None = None
    """With `low`, the 90% interval of the score that people would give."""
    regions: list[list[float]] | None = None
    """A grid over the upright photo, row by row: how much each cell raises the score."""
    problem: str | None = None
    unfamiliar: bool | None = None
    """Whether it is unlike the photos that the model learned from. None where the model cannot tell."""
    reasons: tuple[str, ...] = ()
    """Short phrases for what stands out and makes it harder, the strongest first. They are estimates."""
    in_words: str | None = None
    """The percentile, such as "harder than 80% of everyday photos"."""
    heat: list[list[float]] | None = None
    """`regions`, smoothed and from 0 to 1 on one scale for all photos: what `predictor.maps.draw_map` draws."""
    embedding: np.ndarray | None = None
    """A unit vector. Photos that look alike have a product near 1."""

    @property
    def cells(self) -> tuple[Any, ...]:
        """Under `image`, `score` and `DETAILS`."""
        mark = None if self.unfamiliar is None else int(self.unfamiliar)
        return self.image, self.score, self.percentile, self.low, self.high, mark, "; ".join(self.reasons)


@naming_missing_extra("this model or device")
def predict(
    paths_or_images: PhotoLike | Iterable[PhotoLike],
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
    details: bool = False,
    quality: str = "default",
) -> "pd.DataFrame":
    """Predict how hard each photo is to search; higher is harder.

    Takes files, folders, bytes, open files, PIL images, uint8 arrays, torch tensors (uint8, or floats from 0 to 1),
    `(image, label)` pairs and Hugging Face rows: one, a list, or a data set, which is read as it is scored. Returns the
    columns `image` and `score` in the order given. A photo that is not given by its path is named by its position.
    A damaged file gets a warning and NaN.
    `model` is a file made by `howhard train`; without it, the bundled model is used. `details` adds the columns
    `percentile`, `low` and `high` (the photo's place among the model's own photos, and a 90% interval), `unfamiliar`
    (1 where it is unlike those photos, so that its score is not to be trusted) and `reasons`, which are estimates.
    `quality="fast"` takes a second bundled model, which is several times as quick and a little less accurate.
    """
    import pandas as pd

    loaded, given = Model.load(Path(model) if model else None, quality), as_many(paths_or_images)
    warn = partial(warnings.warn, stacklevel=3)
    if details and not loaded.familiarity:
        warn(CANNOT_TELL)
    places, rows = [], []

    def named() -> Iterator[NamedPhoto]:
        # A list of paths is looked through first, so that a wrong one shows before the others are scored.
        are_paths = isinstance(given, list | tuple) and all(isinstance(one, str | os.PathLike) for one in given)
        for photo in (name_photos if are_paths else each_photo)(given, warn):
            places.append(str(photo.location))
            yield photo

    marks = []
    for prediction in predict_each(named(), loaded, device):
        if prediction.problem:
            warn(prediction.problem)
        rows.append(prediction.cells)
        marks.append(prediction.unfamiliar)
    if warning := unfamiliar_warning(marks):
        warn(warning)
    table = pd.DataFrame(rows, columns=["image", "score", *DETAILS])
    table["image"] = table["image"].mask(table["image"].duplicated(keep=False), places)
    table = table.astype(dict.fromkeys(("score", "percentile", "low", "high"), float) | {"unfamiliar": "Int64"})
    return table if details else table[["image", "score"]]


def unfamiliar_warning(marks: Iterable[bool | None]) -> str:
    """From predictions' `unfamiliar`: a warning where many are, or else nothing."""
    told = [mark for mark in marks if mark is not None]
    if sum(told) <= MANY_UNFAMILIAR * len(told):
        return ""
    return (
        f"{sum(told):,} of {len(told):,} pictures {'is' if sum(told) == 1 else 'are'} unlike the photos that the model "
        "learned from, so do not trust their scores. The details mark them as unfamiliar. For pictures of this kind, "
        "have people measure some, and train a model on those."
    )


def predict_each(
    named: Iterable[NamedPhoto], model: Model, device: str = "auto", maps: bool = False
) -> Iterator[Prediction]:
    waiting: deque[tuple[str, str, Source | None]] = deque()

    def sources() -> Iterator[Source]:
        for photo in named:
            waiting.append((photo.image, photo.location, photo.source if maps else None))
            yield photo.source

    for reading in model.scorer.readings(sources(), device):
        image, location, to_map = waiting.popleft()
        if isinstance(reading, photos.DamagedPhoto):
            yield Prediction(image, problem=f"{location}: {reading}")
            continue
        unfamiliar = bool(model.familiarity.is_unfamiliar(reading.features)) if model.familiarity else None
        score, percentile, low, high = model.scale(reading.raw).tolist()
        summary = reading.summary.astype(np.float32)
        prediction = Prediction(
            image,
            score,
            percentile,
            low,
            high,
            unfamiliar=unfamiliar,
            reasons=model.reasons(reading.features) if model.reasons and not unfamiliar else (),
            in_words=scale_in_words(percentile, model.card),
            embedding=summary / (np.linalg.norm(summary) or 1),
        )
        if to_map and (regions := model.scorer.region_map(to_map, device)) is not None:
            prediction = prediction._replace(
                regions=(score - model.scale(reading.raw - regions)[0]).round(5).tolist(),
                heat=heat_of(regions, model.scale.spread).round(3).tolist(),
            )
        yield prediction
