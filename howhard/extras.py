"""The extra `full`: torch, torchvision, timm, transformers and OpenCV, which a plain install leaves out."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from howhard.errors import HowhardError

MODULES = ("torch", "torchvision", "timm", "transformers", "cv2")


class MissingExtra(HowhardError):
    def __init__(self, feature: str, module: str) -> None:
        super().__init__(
            f"{feature} needs {module}, which comes with howhard's extra `full`: "
            "run pip install '.[full]' in its source folder"
        )


def is_installed(module: str) -> bool:
    """Whether a top-level module is there. It is not imported, which takes torch seconds."""
    return find_spec(module) is not None


def require_extra(feature: str, *modules: str) -> None:
    """For a form, which must say so before it queues a job."""
    for module in modules:
        if not is_installed(module):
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
