"""The vector that stands for a photo: its pooled layers, and last the object head's score where there is a head."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from howhard.files.photos import DamagedPhoto
from howhard.progress import Progress, silent
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import Layer
from predictor.backbones.loading import device_mark, settled_device
from predictor.feature_cache import Portable, cached_rows
from predictor.features import Source, extract
from predictor.learning import Photo
from predictor.one_pass.objects import ObjectHead
from predictor.one_pass.pooling import library_of, pool


@dataclass(frozen=True)
class FeatureExtractor:
    spec: BackboneSpec
    objects: ObjectHead | None = None

    def __call__(self, layers: Sequence[Layer]) -> Any:
        pooled = pool(layers)
        return library_of(pooled).concatenate([pooled, self.objects(layers)], axis=1) if self.objects else pooled

    @property
    def cache_name(self) -> str:
        return f"{self.spec.key}-{self.objects.key}" if self.objects else self.spec.key

    def pooled_part(self, vectors: np.ndarray) -> np.ndarray:
        return vectors[..., :-1] if self.objects else vectors

    def each(self, sources: Iterable[Source], device: str) -> Iterator[np.ndarray | DamagedPhoto]:
        return extract(sources, self.spec, self, device)

    def matrix(
        self, photos: Sequence[Photo], cache_dir: Path, device: str = "auto", progress: Progress = silent
    ) -> np.ndarray:
        """The photos' vectors as 16-bit rows, by way of the cache."""
        settings = {"recipe": asdict(self.spec), "head": self.objects and self.objects.key}
        compute = Portable(partial(self.each, device=device), "vectors", settings | {"device": settled_device(device)})
        name = self.cache_name + device_mark(device)
        return cached_rows(name, photos, compute, cache_dir, "Extracting features", progress)
