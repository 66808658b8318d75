"""A trained predictor and its file: safetensors, so that opening one runs no code."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from howhard.errors import HowhardError
from howhard.files.atomic import replacing
from predictor.recipe import Recipe
from predictor.svr import LinearHead

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled.safetensors")


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    head: LinearHead
    learned_from: frozenset[str]
    """Content hashes of the photos used to fit or tune it."""
    card: dict[str, Any]
    """Where its scores came from, and its figures."""

    def to_bytes(self) -> bytes:
        description = {
            "format_version": FORMAT_VERSION,
            "recipe": asdict(self.recipe),
            "intercept": self.head.intercept,
            "card": self.card,
        }
        hashes = bytes.fromhex("".join(sorted(self.learned_from)))
        return safetensors.numpy.save(
            {
                "weights": self.head.weights,
                "learned_from": np.frombuffer(hashes, np.uint8).reshape(-1, 32),
                "description": np.frombuffer(json.dumps(description).encode(), np.uint8),
            }
        )

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            stream.write(self.to_bytes())

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Model":
        try:
            tensors = safetensors.numpy.load(data)
            description = json.loads(tensors["description"].tobytes())
            if (version := description["format_version"]) <= FORMAT_VERSION:
                return cls(
                    recipe=Recipe(**description["recipe"]),
                    head=LinearHead(tensors["weights"], float(description["intercept"])),
                    learned_from=frozenset(row.tobytes().hex() for row in tensors["learned_from"]),
                    card=description["card"],
                )
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise HowhardError(f"{name}: this is not a howhard model file, or it is damaged") from error
        raise HowhardError(f"{name}: model format {version} is newer than this howhard reads; upgrade howhard")

    @classmethod
    def load(cls, path: Path | None = None) -> "Model":
        """With no path, the model that ships in the package."""
        path = path or BUNDLED
        try:
            return cls.from_bytes(path.read_bytes(), str(path))
        except OSError as error:
            raise HowhardError(f"{path}: {error.strerror}") from error
