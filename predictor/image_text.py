"""Photos and texts as unit vectors of one space, in which a photo lies near the words that describe it."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.backbone_spec import TEXT_MODEL_DOWNLOAD, BackboneSpec
from predictor.feature_cache import cached_rows
from predictor.features import Source, prepared
from predictor.learning import Photo
from predictor.weights import weights_folder

if TYPE_CHECKING:
    from predictor.backbones.siglip import Siglip

_DECODE_AT = 448


def photo_vectors(photos: Sequence[Photo], model: str, cache_dir: Path, progress: Progress = silent) -> np.ndarray:
    """In 16 bits. Each is cached as soon as it is made, so work that was stopped goes on where it was."""
    progress(f"Loading the text model, which is downloaded once ({TEXT_MODEL_DOWNLOAD})", 0, 1)
    _load(model)
    compute = partial(each_photo_vector, model=model)
    return cached_rows(cache_name(model), photos, compute, cache_dir, "Reading the photos for text search", progress)


def cache_name(model: str) -> str:
    return f"image-text-{hashlib.sha256(model.encode()).hexdigest()[:24]}"


def each_photo_vector(sources: Iterable[Source], model: str) -> Iterator[np.ndarray | DamagedPhoto]:
    network = _load(model)

    def one(photo: Image.Image) -> np.ndarray:
        return _unit(network.of_photo(photo)).astype(np.float16)

    with threadpool_limits(1, "blas"):  # each core has a photo of its own
        yield from prepared(sources, one, _DECODE_AT)


@lru_cache(maxsize=4096)
def phrase_vector(phrase: str, model: str) -> np.ndarray:
    """For a thing's name, or a query. The model learned from captions, so it is put as one."""
    return _unit(_load(model).of_text(f"a photo of a {re.sub(r'(?i)^(an?|the) ', '', phrase)}"))


@lru_cache(maxsize=1)
def _load(model: str) -> "Siglip":
    from predictor.backbones.siglip import Siglip

    return Siglip(weights_folder(BackboneSpec(model), also=["tokenizer.json"]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
