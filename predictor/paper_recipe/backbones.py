"""Naming the networks that describe crops. Nothing here loads one."""

from collections.abc import Sequence

from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE, EDGE_BACKBONE, BackboneSpec
from predictor.weights import pin

VGG16 = "torchvision/vgg16"
RANDOM_VGG16 = "torchvision/vgg16-random"
"""As slow as the real one and needs no download: for timing and tests."""
DEFAULT_BACKBONES = ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k")
"""A quick network and a deep one, as the paper has VGG-f and VGG-16."""


def pin_backbones(names: Sequence[str]) -> tuple[BackboneSpec, ...]:
    """The named backbones, each with its revision. Crops ignore a spec's `size` and `pooling`."""
    names = names or DEFAULT_BACKBONES
    if len(names) > 2 or len(set(names)) < len(names):
        raise HowhardError(f"the paper's recipe takes one backbone or two different ones, not {', '.join(names)}")
    for name in names:
        if name in (EDGE_BACKBONE, DEFAULT_BACKBONE):
            raise HowhardError(f"the paper's recipe takes a timm model, such as {DEFAULT_BACKBONES[0]}, not {name}")
    return tuple(BackboneSpec(name) if name in (VGG16, RANDOM_VGG16) else pin(BackboneSpec(name)) for name in names)


def short_name(backbone: BackboneSpec) -> str:
    return backbone.backbone.rsplit("/", 1)[-1]
