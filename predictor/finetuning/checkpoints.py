"""A run's whole state in one safetensors file, with its JSON in the header, so that one rename replaces all of it."""

import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from howhard.files.atomic import replacing

_GROUPS = ("best", "weights", "optimiser")


@dataclass
class Checkpoint:
    """It holds no random state: all that is random follows from the seed and the step."""

    step: int
    taus: list[float | None]
    """On the validation photos: before the first epoch, and after each."""
    best: dict[str, torch.Tensor]
    weights: dict[str, torch.Tensor] = field(default_factory=dict)
    optimiser: dict[str, torch.Tensor] = field(default_factory=dict)
    scaler: dict[str, Any] = field(default_factory=dict)

    @property
    def best_epoch(self) -> int:
        """The first of the best."""
        known = [-2 if tau is None else tau for tau in self.taus]
        return known.index(max(known))

    def save(self, path: Path) -> None:
        tensors = {f"{group}/{name}": tensor for group in _GROUPS for name, tensor in getattr(self, group).items()}
        position = json.dumps({"step": self.step, "taus": self.taus, "scaler": self.scaler})
        with replacing(path) as stream:
            stream.write(
                safetensors.torch.save(tensors, {"position": position, "checksum": _checksum(tensors, position)})
            )

    @classmethod
    def load(cls, path: Path) -> "Checkpoint | None":
        """None where there is none, or it is damaged: the run then starts again."""
        groups: dict[str, Any] = {group: {} for group in _GROUPS}
        try:
            with safetensors.safe_open(path, "pt") as file:
                # Cloned, so that nothing keeps the file mapped.
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118 (it is no dict)
                header = file.metadata()
            if header["checksum"] != _checksum(tensors, header["position"]):
                return None
            for key, tensor in tensors.items():
                group, name = key.split("/", 1)
                groups[group][name] = tensor
            return cls(**json.loads(header["position"]), **groups)
        except (FileNotFoundError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
            return None


def _checksum(tensors: dict[str, torch.Tensor], position: str) -> str:
    return str(zlib.crc32(safetensors.torch.save(tensors), zlib.crc32(position.encode())))
