"""Scoring any photo with a trained model."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from howhard.errors import HowhardError
from howhard.files import photos
from predictor.features import Source, extract
from predictor.model import Model

PhotoLike = str | os.PathLike[str] | Image.Image | np.ndarray


class NamedPhoto(NamedTuple):
    image: str
    """Its id in the results."""
    location: str
    """How a message names it."""
    source: Source


class Prediction(NamedTuple):
    image: str
    score: float | None
    problem: str | None


def predict(
    paths_or_images: PhotoLike | Iterable[PhotoLike],
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
) -> pd.DataFrame:
    """Predict how hard each photo is to search; higher is harder.

    Takes files, folders, PIL images or arrays of bytes, alone or in a list, and returns the columns `image` and
    `score` in the order given. An image in memory is named by its position. A damaged file gets a warning and NaN.
    `model` is a file made by `howhard train`; without it, the bundled model is used.
    """
    single = isinstance(paths_or_images, str | os.PathLike | Image.Image) or (
        isinstance(paths_or_images, np.ndarray) and paths_or_images.ndim in (2, 3)
    )
    named = name_photos([paths_or_images] if single else paths_or_images)  # type: ignore[list-item,arg-type]
    rows = []
    for prediction in predict_each(named, Model.load(Path(model) if model else None), device):
        if prediction.problem:
            warnings.warn(prediction.problem, stacklevel=2)
        rows.append((prediction.image, prediction.score))
    return pd.DataFrame(rows, columns=["image", "score"]).astype({"score": float})


def predict_each(named: Sequence[NamedPhoto], model: Model, device: str = "auto") -> Iterator[Prediction]:
    for photo, vector in zip(named, extract((photo.source for photo in named), model.recipe, device), strict=True):
        if isinstance(vector, photos.DamagedPhoto):
            yield Prediction(photo.image, None, f"{photo.location}: {vector}")
        else:
            yield Prediction(photo.image, float(model.head(vector)), None)


def name_photos(inputs: Iterable[PhotoLike]) -> list[NamedPhoto]:
    """Expand folders and give each photo its id. Files whose ids would clash are named by their whole paths."""
    named = []
    for position, item in enumerate(inputs):
        if isinstance(item, np.ndarray | Image.Image):
            named.append(NamedPhoto(str(position), f"image {position}", _as_image(item, position)))
        else:
            named += _name_files(Path(item))
    uses = Counter(photo.image for photo in named)
    return [photo._replace(image=photo.location) if uses[photo.image] > 1 else photo for photo in named]


def _name_files(path: Path) -> list[NamedPhoto]:
    if not path.exists():
        raise HowhardError(f"{path}: no such file or folder")
    folder, files = (path, list(photos.find_photos(path))) if path.is_dir() else (path.parent, [path])
    if not files:
        raise HowhardError(f"{path}: the folder holds no JPEG, PNG, WebP, TIFF, BMP or HEIC file")
    return [NamedPhoto(photos.image_id(file, folder), str(file), file.read_bytes) for file in files]


def _as_image(item: np.ndarray | Image.Image, position: int) -> Image.Image:
    if isinstance(item, Image.Image):
        item.load()  # here, because decoding threads cannot share an open file
        return item
    if item.dtype != np.uint8 or not (item.ndim == 2 or (item.ndim == 3 and item.shape[2] in (3, 4))):
        raise HowhardError(f"image {position}: an array must be uint8, shaped (height, width) or (height, width, 3)")
    return Image.fromarray(item)
