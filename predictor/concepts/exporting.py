"""A query's ranking rule as a file, for ranking in another process."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy

from howhard.errors import HowhardError
from predictor.concepts.feedback import Ranker
from predictor.concepts.kernels import Expansion, Kernel

FORMAT = 1
_KIND = "howhard search detector"
_DIRECTIONS = ("direction", "text_direction")


@dataclass(frozen=True)
class SearchDetector:
    """Ranks photos for one query as its study did when it was downloaded."""

    query: str
    backbone: str
    width: int
    """Of the backbone's vectors."""
    text_model: str
    """Empty without text search."""
    by_id: Mapping[str, float]
    """What a label, its own clicks or "does not fit" add to the score of a photo of the study."""
    emulated: bool
    """The study had clicks that a program made."""
    ranker: Ranker

    def decision_function(self, vectors: np.ndarray, images: Sequence[str] | None = None) -> np.ndarray:
        """The score for each row of `howhard.embed(photos, detector)`; higher fits better.

        With the photos' ids in the study as `images`, its labels, their clicks and "does not fit" count too.
        """
        rows, text = np.asarray(vectors, np.float32), self.ranker.text_direction
        if rows.shape[1:] != (wanted := self.width + (0 if text is None else len(text)),):
            raise HowhardError(
                f"this detector takes rows of {wanted} numbers, not the shape {rows.shape}; "
                "make them with howhard.embed(photos, detector)"
            )
        if images is not None and len(images) != len(rows):
            raise HowhardError(f"there are {len(rows)} vectors and {len(images)} ids; give one id for each")
        scores = self.ranker(rows[:, : self.width], rows[:, self.width :])
        return scores if images is None else scores + np.array([self.by_id.get(name, 0) for name in images])

    def to_bytes(self) -> bytes:
        """A safetensors file, with no pickle."""
        ranker = self.ranker
        header = vars(self) | {"kind": _KIND, "format": FORMAT}
        header["ranker"] = {"bias": ranker.bias, "kernels": [asdict(each.kernel) for each in ranker.curved]}
        tensors = {name: found for name in _DIRECTIONS if (found := getattr(ranker, name)) is not None}
        for at, each in enumerate(ranker.curved):
            tensors |= {f"vectors.{at}": each.vectors, f"coefficients.{at}": each.coefficients}
        return safetensors.numpy.save(tensors | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def load_detector(path: str | os.PathLike[str]) -> SearchDetector:
    """Opens a detector that was downloaded from a study's Search page."""
    refusal = HowhardError(f"{path}: this is not a whole detector; download one from a study's Search page")
    try:
        tensors = safetensors.numpy.load(Path(path).read_bytes())
        header = json.loads(tensors["header"].tobytes())
    except OSError as error:
        raise HowhardError(f"{path}: the file cannot be read ({error.strerror})") from error
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise refusal from error
    if header.pop("kind", None) != _KIND:
        raise refusal
    if (version := header.pop("format")) > FORMAT:
        raise HowhardError(f"{path}: this detector has format {version}, from a newer howhard; upgrade to use it")
    rule = header.pop("ranker")
    curved = tuple(
        Expansion(Kernel(**kernel), tensors[f"vectors.{at}"], tensors[f"coefficients.{at}"], 0.0)
        for at, kernel in enumerate(rule["kernels"])
    )
    direction, text_direction = map(tensors.get, _DIRECTIONS)
    return SearchDetector(**header, ranker=Ranker(direction, text_direction, curved, rule["bias"]))
