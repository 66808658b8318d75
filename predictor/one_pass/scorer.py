"""A line over a photo's vector."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from howhard.files.photos import DamagedPhoto
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import Layer
from predictor.backbones.loading import load_backbone
from predictor.features import Source, extract, prepared
from predictor.learning import Reading, raw_of
from predictor.one_pass.objects import ObjectHead
from predictor.one_pass.pooling import library_of, summary
from predictor.one_pass.regions import region_map
from predictor.one_pass.vectors import FeatureExtractor

_OBJECTS = "objects."


@dataclass(frozen=True)
class OnePassScorer:
    kind: ClassVar[str] = "one-pass"
    extractor: FeatureExtractor
    weights: np.ndarray
    intercept: float

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return np.einsum("...f,f", vectors, self.weights) + self.intercept  # casts as it goes, with no large copy

    def readings(self, sources: Iterable[Source], device: str) -> Iterator[Reading | DamagedPhoto]:
        def describe(layers: list[Layer]) -> Any:
            vectors = self.extractor(layers)
            return library_of(vectors).concatenate([vectors, summary(layers[-1])], axis=1)

        for row in extract(sources, self.extractor.spec, describe, device):
            if isinstance(row, DamagedPhoto):
                yield row
            else:
                vector, whole = np.split(row, [len(self.weights)])
                yield Reading(float(self(vector)), self.extractor.pooled_part(vector), whole)

    def raw_scores(self, sources: Iterable[Source], device: str) -> Iterator[float | DamagedPhoto]:
        return raw_of(self.readings(sources, device))

    def region_map(self, source: Source, device: str) -> np.ndarray | None:
        spec = self.extractor.spec
        backbone, _ = load_backbone(spec, device)
        (pixels,) = prepared([source], backbone.pixels, spec.decode_at)
        if isinstance(pixels, DamagedPhoto):
            return None
        return region_map(backbone.layers(pixels[None]), lambda layers: float(self(self.extractor(layers))[0]))

    def to_file(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        head = self.extractor.objects.tensors if self.extractor.objects else {}
        tensors = {"weights": self.weights, **{_OBJECTS + name: tensor for name, tensor in head.items()}}
        return {"recipe": asdict(self.extractor.spec), "intercept": self.intercept}, tensors

    @classmethod
    def from_file(cls, settings: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self:
        head = {name.removeprefix(_OBJECTS): tensors[name] for name in tensors if name.startswith(_OBJECTS)}
        extractor = FeatureExtractor(BackboneSpec(**settings["recipe"]), ObjectHead(head) if head else None)
        return cls(extractor, tensors["weights"], float(settings["intercept"]))
