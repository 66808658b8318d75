"""What a page's choices need. Each check raises `MissingExtra` for the extra `full`, and imports nothing heavy."""

from collections.abc import Sequence

from howhard.extras import FOR_A_GPU, require_extra
from predictor.recipes import DEFAULT_RECIPE

MIN_COMPARED = MIN_IN_EXPERIMENT = 20
"""The fewest different photos."""


def check_backbone(backbone: str) -> None:
    if backbone.startswith("timm/"):
        require_extra("this backbone", "torch", "timm")


def check_training(recipe: str, backbones: Sequence[str] = (), device: str = "auto") -> None:
    if recipe != DEFAULT_RECIPE:
        require_extra("this recipe", "torch", "timm")
    elif device == "cuda":
        require_extra("a GPU", *FOR_A_GPU)
    for backbone in backbones:
        check_backbone(backbone)


def check_comparison() -> None:
    require_extra("a comparison", "torch", "timm", "cv2")


def check_experiment(kind: str, backbone: str) -> None:
    require_extra("this experiment", *{"localization": ["cv2"], "curriculum": ["torch"]}.get(kind, []))
    check_backbone(backbone)
