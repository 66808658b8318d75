"""A trained predictor and its file: safetensors, so that opening one runs no code."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from howhard.errors import HowhardError
from howhard.files.appearance import HASH_BYTES
from howhard.files.atomic import replacing
from predictor.backbone_spec import check_quality
from predictor.copies import count_known
from predictor.familiarity import Familiarity
from predictor.learning import Photo, Scorer
from predictor.reasons import Reasons
from predictor.recipes import scorer_class
from predictor.scale import Scale

FORMAT_VERSION = 1
BUNDLED = Path(__file__).with_name("bundled.safetensors")
BUNDLED_FAST = BUNDLED.with_name("bundled-fast.safetensors")
_SCORERS_OWN = "scorer."
_SPLIT = "split."
_FAMILIARITY = "familiarity."
_REASONS = "reasons."


@dataclass(frozen=True)
class Model:
    scorer: Scorer
    scale: Scale
    learned_from: frozenset[str]
    """Content hashes of the photos used to fit or tune it, or a model that it started from."""
    card: dict[str, Any]
    """Where its scores came from, and its figures."""
    appearances: frozenset[str] = frozenset()
    """Perceptual hashes of the photos that it learned from, by which it knows their copies. 0.1.0 wrote none."""
    split: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The content hashes in each part of its split. Empty for the bundled model, and for those of 0.1.0."""
    familiarity: Familiarity | None = None
    """Older files have none."""
    reasons: Reasons | None = None
    """Only on the bundled models' backbone."""

    def count_known(self, photos: Sequence[Photo]) -> int:
        return count_known(self.learned_from, self.appearances, photos)

    def to_bytes(self) -> bytes:
        settings, tensors = self.scorer.to_file()
        description = {
            "format_version": FORMAT_VERSION,
            "kind": self.scorer.kind,
            "settings": settings,
            "card": self.card,
        }
        return safetensors.numpy.save(
            {
                # safetensors writes an array's memory as it lies, whatever its strides.
                **{_SCORERS_OWN + name: np.asarray(tensor, order="C") for name, tensor in tensors.items()},
                "scale": np.asarray(self.scale.table, order="C"),
                "learned_from": _as_rows(self.learned_from, 32),
                "appearances": _as_rows(self.appearances, HASH_BYTES),
                **{_SPLIT + part: _as_rows(hashes, 32) for part, hashes in self.split.items()},
                **_tensors_of(self.familiarity, _FAMILIARITY),
                **_tensors_of(self.reasons, _REASONS),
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
                own, split, familiarity, reasons = (
                    {key.removeprefix(prefix): tensors[key] for key in tensors if key.startswith(prefix)}
                    for prefix in (_SCORERS_OWN, _SPLIT, _FAMILIARITY, _REASONS)
                )
                return cls(
                    scorer=scorer_class(description["kind"]).from_file(description["settings"], own),
                    scale=Scale(tensors["scale"]),
                    learned_from=_from_rows(tensors["learned_from"]),
                    card=description["card"],
                    appearances=_from_rows(tensors.get("appearances", ())),
                    split={part: _from_rows(rows) for part, rows in split.items()},
                    familiarity=Familiarity(**familiarity) if familiarity else None,
                    reasons=Reasons(**reasons) if reasons else None,
                )
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise HowhardError(f"{name}: this is not a howhard model file, or it is damaged") from error
        raise HowhardError(f"{name}: model format {version} is newer than this howhard reads; upgrade howhard")

    @classmethod
    def load(cls, path: Path | None = None, quality: str = "default") -> "Model":
        """The model in a file. With no path, the one of this quality that ships in the package."""
        check_quality(quality, has_model=path is not None)
        path = path or (BUNDLED_FAST if quality == "fast" else BUNDLED)
        try:
            return cls.from_bytes(path.read_bytes(), str(path))
        except OSError as error:
            raise HowhardError(f"{path}: {error.strerror}") from error


def _tensors_of(part: Familiarity | Reasons | None, prefix: str) -> dict[str, np.ndarray]:
    return {prefix + name: np.asarray(tensor, order="C") for name, tensor in vars(part).items()} if part else {}


def _as_rows(hashes: frozenset[str], width: int) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(sorted(hashes))), np.uint8).reshape(-1, width)


def _from_rows(rows: Iterable[np.ndarray]) -> frozenset[str]:
    return frozenset(row.tobytes().hex() for row in rows)
