"""The two networks that the experiment can train, each with its inputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from howhard.errors import HowhardError
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD
from predictor.experiments.descriptions import unit_features
from predictor.experiments.material import LabelledPhotos, Workplace
from predictor.experiments.settings import NEEDS_TIMM, Curriculum
from predictor.finetuning.pixels import cached_squares
from predictor.networks import choose_device, load_timm
from predictor.recipe import Recipe
from predictor.weights import read_config, weights_folder

_HIDDEN = 128


@dataclass(frozen=True)
class Student:
    new_network: Callable[[int], nn.Module]
    """With that many outputs."""
    inputs: Callable[[np.ndarray], torch.Tensor]
    """Of the photos at those rows, on the device."""
    learning_rate: float
    device: torch.device


def student(data: LabelledPhotos, settings: Curriculum, train: np.ndarray, place: Workplace) -> Student:
    device = choose_device(place.device)
    if settings.network == "whole":
        return _whole_network(data, settings, place, device)
    unit = unit_features(data, settings.backbone, train, place)
    features = torch.tensor(unit * unit.shape[1] ** 0.5, device=device)

    def head(outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(unit.shape[1], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, outputs))

    return Student(head, lambda rows: features[rows], 1e-3, device)


def _whole_network(data: LabelledPhotos, settings: Curriculum, place: Workplace, device: torch.device) -> Student:
    folder = weights_folder(Recipe(settings.backbone))
    if "architecture" not in (config := read_config(folder)):
        raise HowhardError(NEEDS_TIMM)
    squares = cached_squares(data.photos, settings.size, place.cache_dir, place.progress)
    mean, sd = (torch.tensor(values, device=device).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_SD))

    def whole(outputs: int) -> nn.Module:
        (network := load_timm(folder, config, settings.size)).reset_classifier(outputs)
        return network

    def inputs(rows: np.ndarray) -> torch.Tensor:
        return (torch.from_numpy(squares[rows]).to(device).permute(0, 3, 1, 2) / 255 - mean) / sd

    return Student(whole, inputs, 5e-4, device)
