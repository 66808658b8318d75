"""A small network over patch tokens that learned where objects are, and from that how hard the photo is.

Each patch gets a hidden vector and, from it, its chance of lying in a box of each kind. Both are pooled over the photo
into what a line then reads. `predictor.bundling` trains it; here it only runs, on arrays or on tensors.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from predictor.backbones import Layer
from predictor.one_pass.pooling import library_of, places

TENSORS = ("patch", "context", "hidden_bias", "kinds", "kinds_bias", "readout", "readout_bias")


def joined_tokens(layers: Sequence[Layer]) -> Any:
    return library_of(layers[0].grid).concatenate([places(layer) for layer in layers], axis=2)


def pool_objects(hidden: Any, logits: Any) -> Any:
    """From arrays by place and channel: how much there is of each thing, whether any, and whether it is small."""
    xp = library_of(hidden)
    share = _sigmoid(logits).mean(axis=-2)
    present = _sigmoid(xp.amax(logits, axis=-2))
    amounts = [xp.sqrt(hidden.mean(axis=-2) + 1e-3), xp.sqrt(share + 1e-3)]
    return xp.concatenate([*amounts, xp.amax(hidden, axis=-2), present, present * (1 - share) ** 4], axis=-1)


class ObjectHead:
    def __init__(self, tensors: Mapping[str, np.ndarray]) -> None:
        self.tensors = {name: tensors[name] for name in TENSORS}
        self.key = hashlib.sha256(b"".join(tensor.tobytes() for tensor in self.tensors.values())).hexdigest()[:12]
        self._by_device: dict[str, dict[str, Any]] = {}

    def __call__(self, layers: Sequence[Layer]) -> Any:
        """A column, with a row a photo."""
        tokens = joined_tokens(layers)
        own = self._beside(tokens)
        context = tokens.mean(axis=1)[:, None] @ own["context"] + own["hidden_bias"]
        hidden = (tokens @ own["patch"] + context).clip(min=0)
        pooled = pool_objects(hidden, hidden @ own["kinds"] + own["kinds_bias"])
        return pooled @ own["readout"][:, None] + own["readout_bias"]

    def _beside(self, tokens: Any) -> dict[str, Any]:
        xp = library_of(tokens)
        if (place := f"{xp.__name__} {tokens.device}") not in self._by_device:
            self._by_device[place] = {
                name: xp.asarray(tensor.astype(np.float32), device=tokens.device)
                for name, tensor in self.tensors.items()
            }
        return self._by_device[place]


def _sigmoid(values: Any) -> Any:
    return (1 + library_of(values).tanh(values / 2)) / 2
