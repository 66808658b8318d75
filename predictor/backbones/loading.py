"""Choosing what runs a backbone on a device."""

import ctypes
from functools import lru_cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from howhard.errors import HowhardError
from howhard.extras import has_gpu_libraries
from predictor.backbone_spec import DEFAULT_BACKBONE, EDGE_BACKBONE, BackboneSpec
from predictor.backbones import Backbone
from predictor.devices import configured
from predictor.weights import read_config, weights_folder


@lru_cache(maxsize=3)
def load_backbone(spec: BackboneSpec, device: str) -> tuple[Backbone, bool]:
    """The backbone, and whether it runs in torch. Cached, which is what keeps a prediction worker warm."""
    if spec.backbone == EDGE_BACKBONE:
        from predictor.backbones.edges import Edges

        return Edges(spec.size), False
    folder = weights_folder(spec)
    config = read_config(folder) | {"pooled_layers": spec.layers}
    if is_dinov2 := config.get("model_type") == "dinov2":
        _check_whole(folder / "model.safetensors")
    if is_dinov2 and not config.get("use_swiglu_ffn") and _is_cpu(device):
        from predictor.backbones.dinov2 import OnnxDinov2

        # Only where its cost is measured. Eight bits wreck DINOv2-base: its last layer keeps a cosine of about 0.3.
        return OnnxDinov2(folder, config, spec.size, int8=spec.backbone == DEFAULT_BACKBONE), False
    if not is_dinov2 and "architecture" not in config:
        raise HowhardError(f"{spec.backbone}: a backbone must be a DINOv2 model or a timm model")
    from predictor.networks import Timm, TorchDinov2

    return (TorchDinov2 if is_dinov2 else Timm)(folder, config, spec.size, device), True


def settled_device(device: str) -> str:
    """What `auto` means on this machine, so that another can be asked for the same."""
    return "cpu" if _is_cpu(device) else "cuda"


def device_mark(device: str) -> str:
    """The device's suffix for a cache's name. A CPU and a GPU round differently, so they share no cache."""
    return "" if _is_cpu(device) else "-cuda"


def _check_whole(weights: Path) -> None:
    """A folder that is given as a backbone has no hash to check, until a model has been trained on it."""
    try:
        with safe_open(weights, "numpy"):
            pass
    except SafetensorError as error:
        raise HowhardError(f"{weights}: the file is damaged ({error}); put a whole copy there") from error


def _is_cpu(device: str) -> bool:
    """Whether `device` means the CPU. Without NVIDIA's driver there is no need to ask torch, which loads slowly."""
    device = configured(device)
    if device == "cpu" or (device == "auto" and not (_has_cuda_driver() and has_gpu_libraries())):
        return True
    from predictor.networks import choose_device

    return choose_device(device).type == "cpu"


def _has_cuda_driver() -> bool:
    for library in ("libcuda.so.1", "nvcuda.dll"):
        try:
            ctypes.CDLL(library)
        except OSError:
            continue
        return True
    return False
