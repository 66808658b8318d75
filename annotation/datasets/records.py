"""What every reader returns."""

import hashlib
from dataclasses import astuple, dataclass, field
from pathlib import Path

MAX_ID_LENGTH = 500
MAX_CLASS_LENGTH = 200


@dataclass(frozen=True, slots=True)
class ObjectRecord:
    category: str
    box: tuple[float, float, float, float] | None = None
    """xmin, ymin, xmax, ymax."""
    truncated: bool | None = None
    occluded: bool | None = None
    difficult: bool | None = None


@dataclass(frozen=True, slots=True)
class ImageRecord:
    name: str
    photo: Path | None
    objects: tuple[ObjectRecord, ...]
    size: tuple[int, int] | None = None
    """The width and height that the labels state, which is the frame of the boxes."""
    image_set: str = ""

    @property
    def labels_hash(self) -> str:
        return hashlib.sha256(repr((self.size, [astuple(item) for item in self.objects])).encode()).hexdigest()


@dataclass
class Dataset:
    format: str
    images: list[ImageRecord] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """A line for each file that could not be used: its name and the cause."""
    caution: str = ""
    """What the user should know about labels of this format."""
