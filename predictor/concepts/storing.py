"""A detector's SVM as bytes, with no pickle. Its rules go with it, so new defaults do not change an old detector."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from howhard.errors import HowhardError
from predictor.concepts.kernels import Expansion, Kernel
from predictor.concepts.table import ALPHA, BOUND

if TYPE_CHECKING:
    from predictor.concepts.lasvm import Lasvm

FORMAT = 1


def to_bytes(svm: "Lasvm") -> bytes:
    """The SVM as a safetensors file. Its vectors must be on the grid of `embed`, which 16 bits hold exactly."""
    vectors, table, working, clock = svm.state()
    header = {"format": FORMAT, "rules": asdict(svm.rules), "working": working, "clock": clock, "bias": svm.bias}
    tensors = {"vectors": vectors.astype(np.float16), "table": np.ascontiguousarray(table)}
    return safetensors.numpy.save(tensors | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


def svm_of(data: bytes) -> "Lasvm":
    from predictor.concepts.lasvm import Lasvm, Rules  # numba, which ranking does without

    header, vectors, table = _parts(data)
    rules = Rules(**header["rules"] | {"kernel": Kernel(**header["rules"]["kernel"])})
    return Lasvm(rules, vectors, table, header["working"], header["clock"])


def expansion_of(data: bytes) -> Expansion:
    header, vectors, table = _parts(data)
    working = header["working"]
    return Expansion(Kernel(**header["rules"]["kernel"]), vectors[:working], table[ALPHA, :working], header["bias"])


def positives_of(data: bytes) -> np.ndarray:
    _, vectors, table = _parts(data)
    return vectors[table[BOUND] > 0]


def _parts(data: bytes) -> tuple[dict[str, Any], np.ndarray, np.ndarray]:
    tensors = safetensors.numpy.load(data)
    header = json.loads(tensors["header"].tobytes())
    if header["format"] > FORMAT:
        raise HowhardError(f"this detector has format {header['format']}, from a newer howhard; upgrade to use it")
    return header, tensors["vectors"].astype(np.float32), tensors["table"]
