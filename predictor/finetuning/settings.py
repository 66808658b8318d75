"""What a user may choose about fine-tuning."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from howhard.errors import HowhardError

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"


def _setting(default: Any, low: float, high: float, about: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "help": about})


@dataclass(frozen=True)
class Settings:
    epochs: int = _setting(12, 1, 1000, "Passes over the photos, at most.")
    size: int = _setting(224, 32, 1024, "The side, in pixels, that each whole photo is resized to.")
    batch_size: int = _setting(32, 2, 4096, "Photos a step; the loss compares them with each other.")
    learning_rate: float = _setting(2e-4, 1e-7, 1, "At its peak.")
    patience: int = _setting(3, 1, 1000, "Epochs without a better validation tau before it stops.")

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        known = {setting.name: setting for setting in fields(cls)}
        if unknown := sorted(options.keys() - known):
            raise HowhardError(f"fine-tuning has no option {unknown[0]!r}; it has {', '.join(known)}")
        return cls(**{name: _checked(known[name], value) for name, value in options.items()})


def _checked(setting: Field, value: Any) -> Any:
    name, kind, (low, high) = setting.name, int if setting.type is int else float, setting.metadata["range"]
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and kind(value) == value):
        wanted = "a whole number" if kind is int else "a number"
        raise HowhardError(f"{name} must be {wanted} from {low:g} to {high:g}, not {value!r}")
    return kind(value)
