"""Backbones that run in torch: DINOv2 on a GPU, and timm's anywhere. Importing this module loads torch."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors import SafetensorError

from howhard.errors import HowhardError
from howhard.extras import has_gpu_libraries
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD, Layer
from predictor.backbones.dinov2 import at_own_shape, chosen_layers
from predictor.devices import configured

logger = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    """The torch device of this name. `auto` is CUDA where there is a GPU that works."""
    if (name := configured(name)) == "auto":
        return torch.device(_best_device() if torch.cuda.is_available() and has_gpu_libraries() else "cpu")
    if name.startswith("cuda"):
        if not torch.cuda.is_available():
            raise HowhardError("CUDA was asked for, but torch finds no GPU here")
        if fault := _fault_of(name):
            raise HowhardError(f"CUDA was asked for, but {fault}")
    return torch.device(name)


@cache
def _best_device() -> str:
    """Decided once, since a cache's name and what fills it must agree."""
    if fault := _fault_of("cuda"):
        logger.warning("Using the CPU, because %s", fault)
    return "cpu" if fault else "cuda"


def _fault_of(gpu: str) -> str | None:
    """torch calls a card available even where it has no kernels for it. Only running some tells."""
    try:
        # torch's own warning about such a card takes many lines.
        with warnings.catch_warnings(action="ignore"), naming_lack_of_memory():
            ones = torch.ones(1, 1, 8, 8, device=gpu)
            torch.conv2d(ones @ ones, ones).item()  # cuBLAS and cuDNN each bring kernels of their own
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).partition("\n")[0]
        return f"torch {torch.__version__} cannot run on this GPU ({cause})"
    return None


@contextmanager
def naming_lack_of_memory(advice: str = "stop what else is using it, or choose the device cpu") -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise HowhardError(f"the GPU ran out of memory; {advice}") from error


def create_timm(architecture: str, **options: Any) -> torch.nn.Module:
    """Every timm model is made here. `options` are those of `timm.create_model`."""
    import timm

    if not timm.is_model(architecture):
        raise HowhardError(f"timm {timm.__version__} has no architecture named {architecture!r}")
    return timm.create_model(architecture, **options)


def load_timm(folder: Path, config: Mapping[str, Any], size: int | None = None) -> torch.nn.Module:
    """The classifier in a backbone's folder. With `size`, one that takes only another size is refused."""
    architecture, weights = config["architecture"], folder / "model.safetensors"
    try:
        module = create_timm(architecture, num_classes=config.get("num_classes"), checkpoint_path=weights)
    except (RuntimeError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise HowhardError(f"{folder}: timm cannot load this backbone ({cause})") from error
    if size and (takes := module.pretrained_cfg).get("fixed_input_size") and size != (side := takes["input_size"][-1]):
        raise HowhardError(f"{architecture} takes photos of {side} pixels only; set size to {side}")
    return module


class _TorchBackbone:
    @naming_lack_of_memory()
    def __init__(self, module: torch.nn.Module, config: Mapping[str, Any], size: int, device: str) -> None:
        self.device, self.config, self.size = choose_device(device), config, size
        self.module = module.eval().to(self.device)
        colours = config.get("pretrained_cfg", {})
        self.mean = torch.tensor(colours.get("mean", IMAGENET_MEAN), device=self.device).view(3, 1, 1)
        self.sd = torch.tensor(colours.get("std", IMAGENET_SD), device=self.device).view(3, 1, 1)

    @torch.inference_mode()
    @naming_lack_of_memory()
    def layers(self, pixels: np.ndarray) -> list[Layer]:
        batch = (torch.tensor(pixels, device=self.device).permute(0, 3, 1, 2) / 255 - self.mean) / self.sd
        with torch.autocast("cuda", torch.float16, enabled=self.device.type == "cuda"):
            return self._layers(batch)

    def _layers(self, batch: torch.Tensor) -> list[Layer]:
        raise NotImplementedError


class TorchDinov2(_TorchBackbone):
    def __init__(self, folder: Path, config: Mapping[str, Any], size: int, device: str) -> None:
        from transformers import Dinov2Model
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        super().__init__(Dinov2Model.from_pretrained(folder).float(), config, size, device)

    def pixels(self, photo: Image.Image) -> np.ndarray:
        return at_own_shape(photo, self.size, self.config["patch_size"])

    def _layers(self, batch: torch.Tensor) -> list[Layer]:
        states = self.module(pixel_values=batch, output_hidden_states=True).hidden_states
        shape = [side // self.config["patch_size"] for side in batch.shape[2:]]
        normed = (self.module.layernorm(states[layer]).float() for layer in chosen_layers(self.config))
        return [Layer(tokens[:, 0], tokens[:, 1:].unflatten(1, shape)) for tokens in normed]


class Timm(_TorchBackbone):
    """A timm model, giving its last two stages. Photos are squeezed to a square, which every timm model takes."""

    def __init__(self, folder: Path, config: Mapping[str, Any], size: int, device: str) -> None:
        super().__init__(load_timm(folder, config, size), config, size, device)

    def pixels(self, photo: Image.Image) -> np.ndarray:
        return np.asarray(photo.resize((self.size, self.size), Image.Resampling.BICUBIC))

    def _layers(self, batch: torch.Tensor) -> list[Layer]:
        maps = self.module.forward_intermediates(batch, indices=2, intermediates_only=True)
        return [Layer(None, feature_map.float().permute(0, 2, 3, 1)) for feature_map in maps]
