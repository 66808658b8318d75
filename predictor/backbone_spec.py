"""Which backbone turns a photo into features, and at what size. Naming one loads no network."""

import hashlib
from dataclasses import astuple, dataclass

from howhard.errors import HowhardError

DEFAULT_BACKBONE = "facebook/dinov2-small"
EDGE_BACKBONE = "builtin/edges"
TEXT_MODEL = "google/siglip-base-patch16-224"
TEXT_MODEL_DOWNLOAD = "780 MB"
DEVICES = ("auto", "cpu", "cuda")
QUALITIES = ("default", "fast")
"""The bundled models."""
SUGGESTED_BACKBONES = {
    DEFAULT_BACKBONE: "DINOv2-small (recommended)",
    "timm/resnet50.a1_in1k": "ResNet-50",
    "timm/resnet18.a1_in1k": "ResNet-18 (quicker)",
    EDGE_BACKBONE: "Edge and colour statistics (no download, weakest)",
}


@dataclass(frozen=True)
class BackboneSpec:
    backbone: str
    """A model's name on Hugging Face, a folder that holds one, or `builtin/edges`."""
    revision: str = ""
    """The weights' commit on the hub, or the hash of a folder's weights. Empty means whichever is current."""
    size: int = 224
    """The whole photo is resized to about the area of this square. A crop would change how hard it is to search."""
    pooling: str = "moments-1"
    """Stored models depend on it: a change to how features are pooled needs a new name here."""
    layers: tuple[int, ...] = ()
    """Those of a DINOv2 that are pooled, from 1. Empty means those at three quarters and all of its depth."""
    oversampling: int = 2
    """A large JPEG is decoded at no less than this many times `size`."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))  # JSON gives a list

    @property
    def decode_at(self) -> int:
        return self.oversampling * self.size

    @property
    def key(self) -> str:
        """Names a cache. The last two fields count only where they are set, so that older caches keep their names."""
        values = astuple(self)
        return hashlib.sha256(repr(values[:4] if values[4:] == ((), 2) else values).encode()).hexdigest()[:24]


def check_quality(quality: str, has_model: bool) -> None:
    if quality not in QUALITIES:
        raise HowhardError(f"there is no quality {quality!r}; choose from {', '.join(QUALITIES)}")
    if has_model and quality != "default":
        raise HowhardError(f"the quality {quality} is a bundled model of its own; give that or a model, not both")
