"""A fine-tuned network as a model file holds it. torch loads when it first scores a photo."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from howhard.files.photos import DamagedPhoto
from predictor.features import Source
from predictor.finetuning.pixels import squares
from predictor.learning import Reading, raw_of

if TYPE_CHECKING:
    from predictor.finetuning.network import CnnRegressor

BATCH = 16


@dataclass(frozen=True, eq=False)
class NetworkScorer:
    kind: ClassVar[str] = "finetuned"

    architecture: str
    size: int
    weights: Mapping[str, np.ndarray] = field(repr=False)
    """All of them, so that using the model downloads nothing."""
    _networks: dict[str, "CnnRegressor"] = field(default_factory=dict, init=False, repr=False)

    def readings(self, sources: Iterable[Source], device: str) -> Iterator[Reading | DamagedPhoto]:
        network, remaining = self._network(device), squares(sources, self.size)
        while batch := list(islice(remaining, BATCH)):
            whole = [square for square in batch if isinstance(square, np.ndarray)]
            pairs = zip(*network.read(np.stack(whole)), strict=True) if whole else ()
            found = (Reading(float(cells.mean()), features, features) for cells, features in pairs)
            yield from (square if isinstance(square, DamagedPhoto) else next(found) for square in batch)

    def raw_scores(self, sources: Iterable[Source], device: str) -> Iterator[float | DamagedPhoto]:
        return raw_of(self.readings(sources, device))

    def region_map(self, source: Source, device: str) -> np.ndarray | None:
        """The class activation map. Its cells add up to the raw score, which is near 0 for a middling photo."""
        (square,) = squares([source], self.size)
        if isinstance(square, DamagedPhoto):
            return None
        (cells,), _ = self._network(device).read(square[None])
        return cells / cells.size

    def to_file(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"architecture": self.architecture, "size": self.size}, dict(self.weights)

    @classmethod
    def from_file(cls, settings: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(str(settings["architecture"]), int(settings["size"]), tensors)

    def _network(self, device: str) -> "CnnRegressor":
        if device not in self._networks:
            from predictor.finetuning.network import restored
            from predictor.networks import choose_device

            self._networks[device] = restored(self.architecture, self.weights, choose_device(device))
        return self._networks[device]
