"""Scoring any photo with a trained model."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra
from howhard.files import photos
from predictor.cards import scale_in_words
from predictor.features import Source
from predictor.maps import heat_of
from predictor.model import Model

if TYPE_CHECKING:
    import pandas as pd

DETAILS = ("percentile", "low", "high")
PhotoLike = str | os.PathLike[str] | Image.Image | np.ndarray


class NamedPhoto(NamedTuple):
    image: str
    """Its id in the results."""
    location: str
    """How a message names it."""
    source: Source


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


class _File(str):
    """A path that is its own source. A `Path` for each of 100,000 files would take several times the memory."""

    __slots__ = ()

    def __call__(self) -> bytes:
        return photos.read_photo(Path(self))


@naming_missing_extra("this model or device")
def predict(
    paths_or_images: PhotoLike | Iterable[PhotoLike],
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
    details: bool = False,
    quality: str = "default",
) -> "pd.DataFrame":
    """Predict how hard each photo is to search; higher is harder.

    Takes files, folders, PIL images or arrays of bytes, alone or in a list, and returns the columns `image` and
    `score` in the order given. An image in memory is named by its position. A damaged file gets a warning and NaN.
    `model` is a file made by `howhard train`; without it, the bundled model is used. `details` adds the columns
    `percentile`, `low` and `high`: the photo's place among the model's own photos, and a 90% interval.
    `quality="fast"` takes a second bundled model, which is several times as quick and a little less accurate.
    """
    import pandas as pd

    columns = ["image", "score", *(DETAILS if details else ())]
    warn = partial(warnings.warn, stacklevel=2)
    named = name_photos(as_many(paths_or_images), warn)
    rows = []
    for prediction in predict_each(named, Model.load(Path(model) if model else None, quality), device):
        if prediction.problem:
            warn(prediction.problem)
        rows.append(prediction[: len(columns)])
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[1:], float))


def predict_each(
    named: Sequence[NamedPhoto], model: Model, device: str = "auto", maps: bool = False
) -> Iterator[Prediction]:
    for photo, reading in zip(named, model.scorer.readings((photo.source for photo in named), device), strict=True):
        if isinstance(reading, photos.DamagedPhoto):
            yield Prediction(photo.image, problem=f"{photo.location}: {reading}")
            continue
        score, percentile, low, high = model.scale(reading.raw).tolist()
        summary = reading.summary.astype(np.float32)
        prediction = Prediction(
            photo.image,
            score,
            percentile,
            low,
            high,
            in_words=scale_in_words(percentile, model.card),
            embedding=summary / (np.linalg.norm(summary) or 1),
        )
        if maps and (regions := model.scorer.region_map(photo.source, device)) is not None:
            prediction = prediction._replace(
                regions=(score - model.scale(reading.raw - regions)[0]).round(5).tolist(),
                heat=heat_of(regions, model.scale.spread).round(3).tolist(),
            )
        yield prediction


def as_many(given: PhotoLike | Iterable[PhotoLike]) -> Iterable[PhotoLike]:
    single = isinstance(given, str | os.PathLike | Image.Image) or (
        isinstance(given, np.ndarray) and given.ndim in (2, 3)
    )
    return [given] if single else given  # type: ignore[list-item,return-value]


def name_photos(inputs: Iterable[PhotoLike], warn: Callable[[str], None] = warnings.warn) -> list[NamedPhoto]:
    """Expand folders and give each photo its id. Files whose ids would clash are named by their whole paths."""
    named = []
    for position, item in enumerate(inputs):
        if isinstance(item, np.ndarray | Image.Image):
            named.append(NamedPhoto(str(position), f"image {position}", _as_image(item, position)))
        else:
            named += _name_files(Path(item), warn)
    uses = Counter(photo.image for photo in named)
    return [photo._replace(image=str(photo.location)) if uses[photo.image] > 1 else photo for photo in named]


def _name_files(path: Path, warn: Callable[[str], None]) -> list[NamedPhoto]:
    if not path.exists():
        raise HowhardError(f"{path}: no such file or folder")
    folder, files = (path, photos.photos_below(path, warn)) if path.is_dir() else (path.parent, [path])
    return [NamedPhoto(photos.image_id(file, folder), location := _File(file), location) for file in files]


def _as_image(item: np.ndarray | Image.Image, position: int) -> Image.Image:
    if isinstance(item, Image.Image):
        item.load()  # here, because decoding threads cannot share an open file
        return item
    if item.dtype != np.uint8 or not (item.ndim == 2 or (item.ndim == 3 and item.shape[2] in (3, 4))):
        raise HowhardError(f"image {position}: an array must be uint8, shaped (height, width) or (height, width, 3)")
    return Image.fromarray(item)
