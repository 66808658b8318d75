"""Pretrained networks as feature extractors. Importing this module loads torch."""

import json
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from howhard.errors import HowhardError

_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SD = (0.229, 0.224, 0.225)
_PYRAMID = (1, 2, 3)


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise HowhardError("CUDA was asked for, but torch finds no GPU here")
    return torch.device(name)


class Network:
    """One pass a photo. The paper's 1x1, 2x2 and 3x3 pyramid is pooled from feature maps instead of from crops."""

    def __init__(self, folder: Path, device: str) -> None:
        self.device = choose_device(device)
        config = json.loads((folder / "config.json").read_text())
        self.is_dinov2 = config.get("model_type") == "dinov2"
        if self.is_dinov2:
            module = _load_dinov2(folder)
        elif "architecture" in config:
            module = _load_timm(folder, config)
        else:
            raise HowhardError(f"{folder}: a backbone must be a DINOv2 model or a timm model")
        self.module = module.eval().to(self.device)
        colours = config.get("pretrained_cfg", {})
        self.mean = torch.tensor(colours.get("mean", _IMAGENET_MEAN), device=self.device).view(3, 1, 1)
        self.sd = torch.tensor(colours.get("std", _IMAGENET_SD), device=self.device).view(3, 1, 1)

    @torch.inference_mode()
    def __call__(self, pixels: np.ndarray) -> np.ndarray:
        batch = (torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2) / 255 - self.mean) / self.sd
        parts = self._dinov2_parts(batch) if self.is_dinov2 else self._timm_parts(batch)
        return torch.cat(parts, dim=1).cpu().numpy()

    def _dinov2_parts(self, batch: torch.Tensor) -> list[torch.Tensor]:
        states = self.module(pixel_values=batch, output_hidden_states=True).hidden_states
        depth, side = len(states) - 1, batch.shape[-1] // self.module.config.patch_size
        parts = []
        for layer in (depth // 2, depth * 3 // 4, depth):
            tokens = self.module.layernorm(states[layer])
            parts += [tokens[:, 0], *_pool(tokens[:, 1:].transpose(1, 2).unflatten(2, (side, side)))]
        return parts

    def _timm_parts(self, batch: torch.Tensor) -> list[torch.Tensor]:
        maps = self.module.forward_intermediates(batch, indices=2, intermediates_only=True)
        return [part for feature_map in maps for part in _pool(feature_map)]


def _pool(feature_map: torch.Tensor) -> list[torch.Tensor]:
    cells = [functional.adaptive_avg_pool2d(feature_map, bins).flatten(1) for bins in _PYRAMID]
    places = feature_map.flatten(2)
    return [*cells, places.std(dim=2), places.amax(dim=2)]


def _load_dinov2(folder: Path) -> torch.nn.Module:
    from transformers import Dinov2Model
    from transformers.utils import logging

    logging.disable_progress_bar()
    return Dinov2Model.from_pretrained(folder)


def _load_timm(folder: Path, config: dict) -> torch.nn.Module:
    import timm

    return timm.create_model(
        config["architecture"], num_classes=config.get("num_classes"), checkpoint_path=folder / "model.safetensors"
    )
