"""The vector that stands for a photo: its pooled layers, and last the object head's score where there is a head."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.backbones import Layer
from predictor.feature_cache import cached_arrays
from predictor.features import Source, extract
from predictor.learning import ScoredPhoto
from predictor.one_pass.objects import ObjectHead
from predictor.one_pass.pooling import library_of, pool
from predictor.recipe import Recipe


@dataclass(frozen=True)
class Describer:
    recipe: Recipe
    objects: ObjectHead | None = None

    def __call__(self, layers: Sequence[Layer]) -> Any:
        pooled = pool(layers)
        return library_of(pooled).concatenate([pooled, self.objects(layers)], axis=1) if self.objects else pooled

    def pooled_part(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, :-1] if self.objects else vectors

    def each(self, sources: Iterable[Source], device: str) -> Iterator[np.ndarray | DamagedPhoto]:
        return extract(sources, self.recipe, self, device)

    def matrix(
        self, photos: Sequence[ScoredPhoto], cache_dir: Path, device: str = "auto", progress: Progress = silent
    ) -> np.ndarray:
        """A 16-bit row a photo, by way of the cache."""
        rows: dict[str, list[int]] = {}
        for row, photo in enumerate(photos):
            rows.setdefault(photo.content_hash, []).append(row)
        sources = {photo.content_hash: photo.source for photo in photos}
        name = f"{self.recipe.key}-{self.objects.key}" if self.objects else self.recipe.key
        compute, matrix = partial(self.each, device=device), np.empty((0, 0))
        for key, vector in cached_arrays(name, sources, compute, cache_dir, "Extracting features", progress):
            if not isinstance(vector, np.ndarray):
                raise HowhardError(f"image {photos[rows[key][0]].name}: {vector}")
            if not matrix.size:
                matrix = np.empty((len(photos), len(vector)), vector.dtype)
            matrix[rows[key]] = vector
        return matrix
