"""A classifier without its last layer, as a function from crops to features. This module imports torch."""

import io
import warnings
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numpy as np
import torch

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import IMAGENET_MEAN, IMAGENET_SD
from predictor.features import cores
from predictor.networks import choose_device, load_timm, naming_lack_of_memory
from predictor.paper_recipe.backbones import RANDOM_VGG16, VGG16
from predictor.weights import read_config, weights_folder

IMAGENET = {"mean": IMAGENET_MEAN, "std": IMAGENET_SD}


class CropNetwork:
    @naming_lack_of_memory()
    def __init__(self, backbone: BackboneSpec, device: str) -> None:
        self.name, self.device = backbone.backbone, choose_device(device)
        if self.name in (VGG16, RANDOM_VGG16):
            module, colours = _vgg16(trained=self.name == VGG16), IMAGENET
        else:
            module, colours = _timm(weights_folder(backbone), self.name)
        self.mean, self.sd = (255 * np.array(colours[key], np.float32) for key in ("mean", "std"))
        self.module = module.eval().requires_grad_(False).to(self.device, memory_format=torch.channels_last)
        # ONNX Runtime saves a ResNet a fifth of its time. Not every other architecture exports.
        self.exports = self.device.type == "cpu" and type(module).__name__ == "ResNet"
        self.sessions: dict[int, Any] = {}

    def __call__(self, crops: np.ndarray) -> np.ndarray:
        """The features of square crops, which are given as bytes: a row for each crop."""
        batch, side = ((crops - self.mean) / self.sd).transpose(0, 3, 1, 2), crops.shape[1]
        if self.exports:
            if side not in self.sessions:
                self.sessions[side] = self._export(side)
            return self.sessions[side].run(None, {"crops": np.ascontiguousarray(batch)})[0]
        try:
            with torch.inference_mode(), naming_lack_of_memory():
                return self.module(torch.from_numpy(batch).to(self.device)).cpu().numpy()
        except AssertionError as error:  # how timm's transformers refuse a size
            raise HowhardError(f"the backbone {self.name} cannot take crops of {side} pixels ({error})") from error

    def _export(self, side: int) -> Any:
        import onnxruntime

        example, graph = (torch.zeros(2, 3, side, side),), io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # that this exporter is the older one; it is much quicker
            torch.onnx.export(
                self.module, example, graph, input_names=["crops"], dynamic_axes={"crops": {0: "batch"}}, dynamo=False
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the decoders need the cores too
        return onnxruntime.InferenceSession(graph.getvalue(), options, providers=["CPUExecutionProvider"])


def _timm(folder: Path, name: str) -> tuple[torch.nn.Module, dict[str, Any]]:
    """A timm classifier without its last layer, and the mean and SD of the colours that it expects."""
    if "architecture" not in (config := read_config(folder)):
        raise HowhardError(f"{name}: the paper's recipe takes a timm model or {VGG16}")
    module = load_timm(folder, config)
    module.reset_classifier(0)
    return module, {**IMAGENET, **module.pretrained_cfg, **config.get("pretrained_cfg", {})}


def _vgg16(trained: bool) -> torch.nn.Module:
    """VGG-16 up to fc7 and its ReLU: the paper's 4,096 features."""
    from torchvision.models import VGG16_Weights, vgg16

    weights = VGG16_Weights.IMAGENET1K_V1
    try:
        # The file is a pickle, which torchvision's own loading would let run code.
        state = weights.get_state_dict(progress=False, check_hash=True, weights_only=True) if trained else None
    except (OSError, RuntimeError, UnpicklingError) as error:
        raise HowhardError(
            f"the weights of {VGG16} could not be downloaded ({type(error).__name__}); check the network, or save "
            f"{weights.url} in {Path(torch.hub.get_dir(), 'checkpoints')}"
        ) from error
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # torch.manual_seed would also seed the GPUs, for good
        module = vgg16(init_weights=not trained)
    if state is not None:
        module.load_state_dict(state)
    module.classifier = module.classifier[:5]
    return module
