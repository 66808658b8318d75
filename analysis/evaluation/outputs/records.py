"""What every reader of predictions fills in."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from howhard.errors import HowhardError

LAYOUTS = {
    "xyxy": "corners (left, top, right, bottom)",
    "xywh": "left, top, width and height",
    "cxcywh": "the centre, width and height",
    "yxyx": "corners with y first (top, left, bottom, right)",
}
NUMBERINGS = ("ids", "from-0", "from-1")
A_TABLE = "a table with the columns image, class, confidence, xmin, ymin, xmax and ymax"


@dataclass
class Output:
    """A model's predictions, with images and classes as its files spell them."""

    path: Path
    images: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    confidences: array = field(default_factory=lambda: array("d"))
    """NaN where a classifier gives none."""
    boxes: array = field(default_factory=lambda: array("d"))
    """Four numbers for each prediction. A classifier has none."""
    mentioned: dict[str, str] = field(default_factory=dict)
    """Every image, with or without a prediction."""
    declared: set[str] = field(default_factory=set)
    """Classes that the model knows, whether or not it ever chose them."""
    may_be_true: bool = False
    """A classifier's class is under a name, such as label, that does not say that it is predicted."""
    unread: set[str] = field(default_factory=set)
    """The other columns or keys beside such a class."""
    layout: str = ""
    """One of `LAYOUTS`, where the form says which."""
    numbering: str = ""
    """One of `NUMBERINGS`, where the form says how it numbers classes."""
    names_files: bool = False
    """An image that is a number is then a file's name, never an id."""
    is_coco: bool = False
    pixels_count_from_one: bool = False
    confidence_may_be_last: bool = False
    """Of five numbers with no names, the first was taken for the confidence."""

    def mention(self, image: Any) -> str:
        if not (name := as_text(image)):
            raise HowhardError("it names no image")
        return self.mentioned.setdefault(name, name)

    def add_class(self, image: Any, category: Any, confidence: Any = None) -> None:
        if self.boxes:
            raise HowhardError("it has no box, as those before it have")
        self._add(image, category, math.nan if confidence is None else as_number(confidence, "confidence"))

    def add_box(self, image: Any, category: Any, confidence: Any, box: Sequence[Any]) -> None:
        if len(self.boxes) != 4 * len(self.images):
            raise HowhardError("it has a box, and those before it have none")
        if confidence is None:
            raise HowhardError("it has no confidence (score), which AP needs; are these the labels?")
        if len(box) != 4:
            raise HowhardError(f"its box has {len(box)} numbers, not 4")
        self.boxes.extend([as_number(value, "box") for value in box])
        self._add(image, category, as_number(confidence, "confidence"))

    def _add(self, image: Any, category: Any, confidence: float) -> None:
        self.images.append(self.mention(image))
        self.classes.append(as_text(category))
        self.confidences.append(confidence)


def as_text(value: Any) -> str:
    """7, 7.0 and "7" are one name."""
    text = "" if value is None else str(value).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def as_number(value: Any, part: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise HowhardError(f"its {part} has {str(value)[:40]!r}, which is not a number")
