"""One step of learning: AdamW on a cosine schedule, in mixed precision on CUDA."""

import math
from dataclasses import replace

import torch

from predictor.finetuning.checkpoints import Checkpoint
from predictor.finetuning.loss import lesson_loss
from predictor.finetuning.network import CnnRegressor

WEIGHT_DECAY = 0.05
WARM_UP = 0.1  # of all steps
MAX_GRADIENT_NORM = 5.0


def half_precision(device: torch.device) -> torch.dtype | None:
    """None on a CPU, where bfloat16 is several times slower unless the hardware has it."""
    if device.type != "cuda":
        return None
    return torch.bfloat16 if torch.cuda.get_device_capability(device)[0] >= 8 else torch.float16


class Optimiser:
    def __init__(self, network: CnnRegressor, device: torch.device, learning_rate: float, steps: int) -> None:
        self.network, self.device, self.learning_rate, self.steps = network, device, learning_rate, steps
        groups = [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": WEIGHT_DECAY},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0},
        ]
        self.adam = torch.optim.AdamW(groups, fused=device.type == "cuda")
        self.half = half_precision(device)
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.half == torch.float16)

    def loss(self, pixels: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        with torch.autocast(self.device.type, self.half, enabled=self.half is not None):
            predicted = self.network(pixels)
        return lesson_loss(predicted, targets)

    def take_step(self, step: int, pixels: torch.Tensor, targets: torch.Tensor) -> None:
        """Reads nothing back from the device, so the CPU can run ahead of it."""
        rising = min(1, (step + 1) / (WARM_UP * self.steps))
        for group in self.adam.param_groups:
            group["lr"] = self.learning_rate * rising * (1 + math.cos(math.pi * step / self.steps)) / 2
        self.scaler.scale(self.loss(pixels, targets)).backward()
        self.scaler.unscale_(self.adam)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.adam)
        self.scaler.update()
        self.adam.zero_grad()

    def added_to(self, checkpoint: Checkpoint) -> Checkpoint:
        moments = {
            f"{index}/{name}": tensor.cpu().contiguous()
            for index, state in self.adam.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        weights = self.network.copy_of_weights()
        return replace(checkpoint, weights=weights, optimiser=moments, scaler=self.scaler.state_dict())

    def resume(self, checkpoint: Checkpoint) -> None:
        self.network.load_state_dict(checkpoint.weights)
        parameters = [parameter for group in self.adam.param_groups for parameter in group["params"]]
        states: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in checkpoint.optimiser.items():
            index, name = key.split("/")
            # The fused kernel needs a moment to be laid out in memory like its parameter.
            laid_out = tensor if name == "step" else torch.empty_like(parameters[int(index)]).copy_(tensor)
            states.setdefault(int(index), {})[name] = laid_out
        self.adam.load_state_dict(self.adam.state_dict() | {"state": states})
        if checkpoint.scaler:  # a card with bfloat16 saved none, and one with float16 then finds its own scale
            self.scaler.load_state_dict(checkpoint.scaler)
