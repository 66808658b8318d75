"""Photos and texts as unit vectors of one space, in which a photo lies near the words that describe it."""

import hashlib
import re
import threading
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
_PROMPT = "a photo of a"
_PROMPTS_SHARE = 0.75
_LOADING = threading.Lock()
"""Or each of a web process's first searches would build a copy of the text model."""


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
    """For a thing's name, or a query. The model learned from captions, so it is put as one.

    Some photos are near to any such caption. Taking off most of the bare prompt's vector leaves what the phrase adds.
    """
    with _LOADING:
        network, bare = _load(model), _bare_prompt(model)
    caption = f"{_PROMPT} {re.sub(r'(?i)^(an?|the) ', '', phrase)}"
    return _unit(_unit(network.of_text(caption)) - _PROMPTS_SHARE * bare)


@lru_cache(maxsize=1)
def _bare_prompt(model: str) -> np.ndarray:
    return _unit(_load(model).of_text(_PROMPT))


@lru_cache(maxsize=1)
def _load(model: str) -> "Siglip":
    from predictor.backbones.siglip import Siglip

    return Siglip(weights_folder(BackboneSpec(model), also=["tokenizer.json"]))


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)
