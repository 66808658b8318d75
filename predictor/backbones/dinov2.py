"""DINOv2 (Oquab et al., 2023) on a CPU, through ONNX Runtime, with each photo at its own aspect ratio."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from PIL import Image

from predictor.backbones import Layer

_FEWEST_PATCHES_A_SIDE = 4


def chosen_layers(config: Mapping[str, Any]) -> tuple[int, ...]:
    depth = config["num_hidden_layers"]
    return tuple(sorted(config.get("pooled_layers") or {max(depth * 3 // 4, 1), depth}))


def at_own_shape(photo: Image.Image, size: int, patch: int) -> np.ndarray:
    """Whole patches, about as many as a square of side `size` has."""
    count = round((size / patch) ** 2)
    short, long = sorted(photo.size)
    few = max(round((count * short / long) ** 0.5), _FEWEST_PATCHES_A_SIDE)
    many = max(round(count / few), few)
    columns, rows = (many, few) if photo.width >= photo.height else (few, many)
    return np.asarray(photo.resize((columns * patch, rows * patch), Image.Resampling.BICUBIC))


class OnnxDinov2:
    """Each run takes one photo and one thread. That fills the cores best, and no photo's score depends on another."""

    def __init__(self, folder: Path, config: Mapping[str, Any], size: int, int8: bool) -> None:
        import onnxruntime

        from predictor.backbones.dinov2_graph import build

        stored = safetensors.numpy.load_file(folder / "model.safetensors")
        weights = {name: tensor.astype(np.float32, copy=False) for name, tensor in stored.items()}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for each shape of photo
        graph = build(weights, config, chosen_layers(config), int8)
        self.session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.size, self.patch = size, config["patch_size"]
        self.trained_positions = weights["embeddings.position_embeddings"][0]
        self.positions = cache(self._positions)

    def pixels(self, photo: Image.Image) -> np.ndarray:
        return at_own_shape(photo, self.size, self.patch)

    def layers(self, pixels: np.ndarray) -> list[Layer]:
        rows, columns = pixels.shape[1] // self.patch, pixels.shape[2] // self.patch
        by_patch = pixels.reshape(-1, rows, self.patch, columns, self.patch * 3).swapaxes(2, 3)
        runs = [
            self.session.run(None, {"patches": patches, "positions": self.positions(rows, columns)})
            for patches in by_patch.reshape(len(pixels), 1, rows * columns, -1)
        ]
        by_layer = map(np.concatenate, zip(*runs, strict=True))
        return [Layer(tokens[:, 0], tokens[:, 1:].reshape(len(pixels), rows, columns, -1)) for tokens in by_layer]

    def _positions(self, rows: int, columns: int) -> np.ndarray:
        side = round((len(self.trained_positions) - 1) ** 0.5)
        square = self.trained_positions[1:].reshape(side, side, -1)
        grid = _bicubic(side, columns) @ np.tensordot(_bicubic(side, rows), square, 1)
        return np.concatenate([self.trained_positions[:1], grid.reshape(rows * columns, -1)])[None]


def _bicubic(old: int, new: int) -> np.ndarray:
    """The matrix of torch's bicubic resizing along one axis (Keys' kernel with a = -0.75)."""
    centres = (np.arange(new) + 0.5) * old / new - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    far = np.abs(centres[:, None] - taps)
    shares = np.where(far <= 1, (1.25 * far - 2.25) * far**2 + 1, -0.75 * (((far - 5) * far + 8) * far - 4))
    matrix = np.zeros((new, old), np.float32)
    np.add.at(matrix, (np.arange(new)[:, None], taps.clip(0, old - 1)), shares)
    return matrix
