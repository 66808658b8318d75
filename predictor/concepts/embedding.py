"""A photo's embedding, which a detector sees: its backbone's last summary, from the predictor's own features."""

import numpy as np
from PIL import Image

from predictor.backbone_spec import BackboneSpec
from predictor.backbones.loading import load_backbone

GRID = 2048
"""Unit vectors in steps of 1 / GRID have products that 32 bits hold exactly, however BLAS adds them up. So a detector
does not depend on the machine, or on whether its kernel cache was made again after a restart."""
_PARTS_OF_A_LAYER = 4


def embed(pooled: np.ndarray, spec: BackboneSpec) -> np.ndarray:
    backbone, _ = load_backbone(spec, "cpu")  # only it can say how wide its last layer is
    width = backbone.layers(backbone.pixels(Image.new("RGB", (64, 64)))[None])[-1].grid.shape[-1]
    return on_grid(pooled[:, -_PARTS_OF_A_LAYER * width :][:, :width])


def on_grid(vectors: np.ndarray) -> np.ndarray:
    wide = vectors.astype(np.float32)
    return np.round(wide / np.linalg.norm(wide, axis=1, keepdims=True).clip(1e-9) * GRID) / GRID
