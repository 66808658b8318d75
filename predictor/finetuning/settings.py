"""What a user may choose about fine-tuning."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, Self

from howhard.errors import HowhardError
from howhard.setting_fields import check_settings, setting

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"


@dataclass(frozen=True)
class Settings:
    epochs: int = setting(12, "Passes over the photos, at most.", 1, 1000)
    size: int = setting(224, "The side, in pixels, that each whole photo is resized to.", 32, 1024)
    batch_size: int = setting(32, "Photos a step; the loss compares them with each other.", 2, 4096)
    learning_rate: float = setting(2e-4, "At its peak.", 1e-7, 1)
    patience: int = setting(3, "Epochs without a better validation tau before it stops.", 1, 1000)

    def __post_init__(self) -> None:
        check_settings(self)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        known = {each.name: each for each in fields(cls)}
        if unknown := sorted(options.keys() - known):
            raise HowhardError(f"fine-tuning has no option {unknown[0]!r}; it has {', '.join(known)}")
        return cls(**{name: _as_number(known[name], value) for name, value in options.items()})


def _as_number(known: Field, value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or (known.type is int and value % 1):
        raise HowhardError(f"{known.name} must be a {'whole ' * (known.type is int)}number, not {value!r}")
    return int(value) if known.type is int else float(value)
