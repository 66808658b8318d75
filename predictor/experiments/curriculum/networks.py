"""The two networks that the experiment can train, each with its inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD
from predictor.experiments.descriptions import unit_features
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.experiments.settings import NEEDS_TIMM, Curriculum
from predictor.finetuning.pixels import cached_squares
from predictor.networks import choose_device, load_timm
from predictor.weights import read_config, weights_folder

_HIDDEN = 128


@dataclass(frozen=True)
class NetworkSetup:
    new_network: Callable[[int], nn.Module]
    """With that many outputs."""
    inputs: Callable[[np.ndarray], torch.Tensor]
    """Of the photos at those rows, on the device."""
    learning_rate: float
    device: torch.device


def network_setup(data: LabelledPhotos, settings: Curriculum, train: np.ndarray, context: RunContext) -> NetworkSetup:
    device = choose_device(context.device)
    if settings.network == "whole":
        return _whole_network(data, settings, context, device)
    unit = unit_features(data, settings.backbone, train, context)
    features = torch.tensor(unit * unit.shape[1] ** 0.5, device=device)

    def head(outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(unit.shape[1], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))

    return NetworkSetup(head, lambda rows: features[rows], 1e-3, device)


def _whole_network(
    data: LabelledPhotos, settings: Curriculum, context: RunContext, device: torch.device
) -> NetworkSetup:
    folder = weights_folder(BackboneSpec(settings.backbone))
    if "architecture" not in (config := read_config(folder)):
        raise HowhardError(NEEDS_TIMM)
    squares = cached_squares(data.photos, settings.size, context.cache_dir, context.progress)
    mean, sd = (torch.tensor(values, device=device).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_SD))

    def whole(outputs: int) -> nn.Module:
        (network := load_timm(folder, config, settings.size)).reset_classifier(outputs)
        return network

    def inputs(rows: np.ndarray) -> torch.Tensor:
        return (torch.from_numpy(squares[rows]).to(device).permute(0, 3, 1, 2) / 255 - mean) / sd

    return NetworkSetup(whole, inputs, 5e-4, device)
