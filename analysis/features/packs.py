"""A pack is one shard's features, as a stored file. Whoever makes it, it has the same name and content."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import numpy as np
import safetensors.numpy
from django.core.files.storage import default_storage

from howhard import storage
from howhard.files.checksums import sealed, unsealed
from predictor.feature_cache import ArrayCache
from predictor.features import Compute, Source

logger = logging.getLogger(__name__)


def pack_name(cache: ArrayCache, photos: Iterable[str]) -> str:
    return f"{_folder(cache)}/{hashlib.sha256(' '.join(photos).encode()).hexdigest()[:32]}.safetensors"


def new_packs(cache: ArrayCache) -> list[str]:
    """The packs that any machine stored for this cache, and that this machine has not yet read."""
    return sorted(set(storage.stored_names(_folder(cache))) - cache.packs())


def make_pack(name: str, sources: Mapping[str, Source], compute: Compute, report: Callable[[int], None]) -> None:
    """Stores a shard's features, but for unreadable photos. The job that needs one tries it again, and names it."""
    if default_storage.exists(name):
        return
    arrays = {}
    for done, (photo, array) in enumerate(zip(sources, compute(list(sources.values())), strict=True), 1):
        if isinstance(array, np.ndarray):
            arrays[photo] = np.asarray(array, order="C")
        report(done)
    storage.store(name, sealed(name, safetensors.numpy.save(arrays)))


def read_pack(name: str, cache: ArrayCache) -> None:
    with suppress(FileNotFoundError):
        if data := unsealed(name, storage.read(name)):
            cache.put_pack(name, safetensors.numpy.load(data))
            return
    logger.warning("%s is damaged or gone; its features are extracted again", name)
    default_storage.delete(name)


def _folder(cache: ArrayCache) -> str:
    return f"{storage.CACHE_FOLDER}/{cache.name}"
