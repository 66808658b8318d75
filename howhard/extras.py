"""The extra `full`: torch, torchvision, timm, transformers and OpenCV, which a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from howhard.errors import HowhardError

MODULES = ("torch", "torchvision", "timm", "transformers", "cv2")
FOR_A_GPU = ("torch", "transformers")


class MissingExtra(HowhardError):
    def __init__(self, feature: str, module: str) -> None:
        super().__init__(
            f"{feature} needs {module}, which comes with howhard's extra `full`: "
            "run pip install '.[full]' in its source folder"
        )


def has_gpu_libraries() -> bool:
    """Without them, the device `auto` is the CPU. They are not imported, which takes seconds."""
    return all(map(find_spec, FOR_A_GPU))


def require_extra(feature: str, *modules: str) -> None:
    """For a form, which must say so before it queues a job."""
    for module in modules:
        if not find_spec(module):
            raise MissingExtra(feature, module)


@contextmanager
def naming_missing_extra(feature: str) -> Iterator[None]:
    """Around every command, job and public function, so that no import of the extra can end in a traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (module := (error.name or "").partition(".")[0]) not in MODULES:
            raise
        raise MissingExtra(feature, module) from error
