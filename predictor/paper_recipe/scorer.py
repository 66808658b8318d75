"""A trained recipe: a weight for each feature of each crop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import lcm
from typing import Any, ClassVar, Self

import numpy as np

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from predictor.backbone_spec import BackboneSpec
from predictor.features import Source
from predictor.learning import Reading, raw_of
from predictor.paper_recipe.crops import PYRAMID, Crops
from predictor.paper_recipe.extraction import describe_crops


def joined(by_backbone: Sequence[np.ndarray]) -> np.ndarray:
    """The features of whole photos from each backbone, at one length so that neither drowns the other."""
    wide = [features.astype(np.float32) for features in by_backbone]
    return np.hstack([each / np.linalg.norm(each, axis=-1, keepdims=True).clip(1e-9) for each in wide])


@dataclass(frozen=True, eq=False)
class CropScorer:
    kind: ClassVar[str] = "crops"

    backbones: tuple[BackboneSpec, ...]
    crops: Crops
    weights: tuple[np.ndarray, ...]
    """For each backbone, a row a crop."""
    intercept: float
    usual: np.ndarray
    """What each crop adds to the score of the average training photo."""

    def readings(self, sources: Iterable[Source], device: str) -> Iterator[Reading | DamagedPhoto]:
        for found in self._features(sources, device):
            if isinstance(found, DamagedPhoto):
                yield found
            else:
                raw = float(self.crop_parts(found).sum() + self.intercept)
                whole = joined([vector.reshape(self.crops.count, -1)[0] for vector in found])
                yield Reading(raw, whole, whole)

    def raw_scores(self, sources: Iterable[Source], device: str) -> Iterator[float | DamagedPhoto]:
        return raw_of(self.readings(sources, device))

    def region_map(self, source: Source, device: str) -> np.ndarray | None:
        """What each crop adds beyond the usual, spread over its cells."""
        if not self.crops.pyramid:
            return None
        if isinstance(found := next(self._features([source], device)), DamagedPhoto):
            return None
        parts, side, levels = self.crop_parts(found), lcm(*PYRAMID), self.crops.levels
        grid = np.zeros((side, side))
        by_level = np.split(parts - self.usual, np.cumsum([level.bins**2 for level in levels])[:-1])
        for level, values in zip(levels, by_level, strict=True):
            cells = side // level.bins
            spread = np.kron(values.reshape(level.bins, level.bins), np.full((cells, cells), 1 / cells**2))
            grid += spread[:, ::-1] if level.flipped else spread
        return grid

    def to_file(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        settings = {
            "backbones": [[backbone.backbone, backbone.revision] for backbone in self.backbones],
            "crops": asdict(self.crops),
            "intercept": self.intercept,
        }
        return settings, {"usual": self.usual, **{f"weights.{at}": each for at, each in enumerate(self.weights)}}

    @classmethod
    def from_file(cls, settings: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self:
        backbones = tuple(BackboneSpec(name, revision) for name, revision in settings["backbones"])
        weights = tuple(tensors[f"weights.{at}"] for at in range(len(backbones)))
        return cls(backbones, Crops(**settings["crops"]), weights, float(settings["intercept"]), tensors["usual"])

    def _features(self, sources: Iterable[Source], device: str) -> Iterator[list[np.ndarray] | DamagedPhoto]:
        return describe_crops(sources, self.backbones, self.crops.levels, self.crops.decode_at, device)

    def crop_parts(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """What each crop adds to the score, given one photo's vector from each backbone."""
        parts = np.zeros(self.crops.count)
        for backbone, weights, vector in zip(self.backbones, self.weights, features, strict=True):
            if vector.size != weights.size:
                raise HowhardError(f"{backbone.backbone}: this is not the backbone that the model was trained with")
            rows = vector.astype(np.float64).reshape(weights.shape)
            parts += (rows * weights).sum(axis=1) / (np.linalg.norm(rows) or 1)
        return parts
