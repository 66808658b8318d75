"""The extra `full`: torch, torchvision, timm, transformers and OpenCV, which a plain install leaves out."""

from importlib.util import find_spec

from howhard.errors import HowhardError


def is_installed(module: str) -> bool:
    """Whether a top-level module is there. It is not imported, which takes torch seconds."""
    return find_spec(module) is not None


def require_extra(feature: str, *modules: str) -> None:
    """Only the modules that the feature imports are asked for, so a user's own torch is enough for the sampler."""
    if missing := [module for module in modules if not is_installed(module)]:
        raise HowhardError(
            f"{feature} needs the extra `full` ({', '.join(missing)} not found); "
            "run `pip install '.[full]'` in howhard's source folder"
        )
