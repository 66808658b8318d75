"""What a user may choose about fine-tuning."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from howhard.errors import HowhardError

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"
_RANGES = {
    "epochs": (1, 1000),
    "size": (32, 1024),
    "batch_size": (2, 4096),  # the loss compares the photos of a batch with each other
    "learning_rate": (1e-7, 1),
    "patience": (1, 1000),
}


@dataclass(frozen=True)
class Settings:
    epochs: int = 12
    size: int = 224
    """The whole photo is resized to this square. A crop would change how hard it is to search."""
    batch_size: int = 32
    learning_rate: float = 2e-4
    patience: int = 3
    """Stop after this many epochs without a better validation tau."""

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        kinds = {field.name: type(field.default) for field in fields(cls)}
        if unknown := sorted(options.keys() - kinds):
            raise HowhardError(f"fine-tuning has no option {unknown[0]!r}; it has {', '.join(kinds)}")
        return cls(**{name: _checked(name, value, kinds[name]) for name, value in options.items()})


def _checked(name: str, value: Any, kind: type) -> Any:
    low, high = _RANGES[name]
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and kind(value) == value):
        wanted = "a whole number" if kind is int else "a number"
        raise HowhardError(f"{name} must be {wanted} from {low:g} to {high:g}, not {value!r}")
    return kind(value)
