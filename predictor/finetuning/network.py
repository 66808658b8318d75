"""A timm backbone under a linear head that scores each cell of its last feature map."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import torch

from howhard.errors import HowhardError
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD
from predictor.features import cores
from predictor.networks import create_timm, naming_lack_of_memory


class CnnRegressor(torch.nn.Module):
    """A CNN whose raw score is the mean of its cells' scores, so that its class activation map is exact.

    While it learns, its head has further outputs after the score, for the teacher's hints.
    """

    def __init__(self, architecture: str, weights: Path | None = None) -> None:
        super().__init__()
        torch.set_num_threads(min(torch.get_num_threads(), cores()))
        source = {"file": str(weights), "custom_load": False} if weights else None
        self.body = create_timm(
            architecture, pretrained=bool(weights), pretrained_cfg_overlay=source, features_only=True, out_indices=[-1]
        )
        self.head = torch.nn.Linear(self.body.feature_info.channels()[-1], 1)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN))
        self.register_buffer("sd", torch.tensor(IMAGENET_SD))

    def features(self, pixels: torch.Tensor) -> torch.Tensor:
        """The last feature map: from bytes shaped (photo, row, column, colour) to (photo, row, column, feature)."""
        colours = (pixels / 255 - self.mean) / self.sd
        return self.body(colours.permute(0, 3, 1, 2))[-1].permute(0, 2, 3, 1)

    def cells(self, pixels: torch.Tensor) -> torch.Tensor:
        """Shaped (photo, row, column, output)."""
        features = self.features(pixels)
        with torch.autocast(pixels.device.type, enabled=False):  # half precision would tie scores that are close
            return self.head(features.float())

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.cells(pixels).mean(dim=(1, 2))

    def with_outputs(self, count: int) -> "CnnRegressor":
        self.head = torch.nn.Linear(self.head.in_features, count)
        return self

    @naming_lack_of_memory()
    def placed_on(self, device: torch.device) -> "CnnRegressor":
        return self.to(device, memory_format=torch.channels_last).eval()

    @torch.inference_mode()
    @naming_lack_of_memory()
    def read(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By photo: its cells' scores, and the mean of their features."""
        features = self.features(torch.from_numpy(pixels).to(self.mean.device))
        return self.head(features)[..., 0].cpu().numpy(), features.mean(dim=(1, 2)).cpu().numpy()

    def copy_of_weights(self) -> dict[str, torch.Tensor]:
        return {
            name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format)
            for name, tensor in self.state_dict().items()
        }


def pretrained(folder: Path, config: Mapping[str, Any], size: int) -> CnnRegressor:
    """The backbone in `folder` under a new head, once it has shown that it takes photos of this size."""
    if not isinstance(config.get("architecture"), str):
        raise HowhardError("fine-tuning needs a timm CNN as its backbone, such as timm/resnet18.a1_in1k")
    try:
        network = CnnRegressor(config["architecture"], folder / "model.safetensors").eval()
        with torch.no_grad():
            width = network.features(torch.zeros(1, size, size, 3, dtype=torch.uint8)).shape[3]
    except (RuntimeError, AssertionError, safetensors.SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise HowhardError(f"{config['architecture']} cannot be fine-tuned at {size} pixels: {cause}") from error
    if width != network.head.in_features:
        raise HowhardError(f"{config['architecture']} cannot be fine-tuned: choose a CNN, such as a ResNet")
    colours = config.get("pretrained_cfg", {})
    if "mean" in colours and "std" in colours:
        network.mean, network.sd = (torch.tensor(colours[name], dtype=torch.float32) for name in ("mean", "std"))
    return network


def restored(architecture: str, weights: Mapping[str, np.ndarray], device: torch.device) -> CnnRegressor:
    network = CnnRegressor(architecture)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise HowhardError(f"the model's weights do not fit {architecture} in timm {version('timm')}") from error
    return network.placed_on(device)
