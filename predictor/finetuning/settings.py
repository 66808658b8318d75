"""What a user may choose about fine-tuning."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, Self, cast

from howhard.errors import HowhardError
from howhard.setting_fields import check_settings, setting
from predictor import backbone_spec

DEFAULT_BACKBONE = "timm/resnet18.a1_in1k"
_KINDS: dict[Any, str] = {int: "a whole number", float: "a number", str: "a name or a folder", bool: "true or false"}


@dataclass(frozen=True)
class Settings:
    epochs: int = setting(12, "Passes over the photos, at most.", 0, 1000)
    size: int = setting(224, "The side, in pixels, that each whole photo is resized to.", 32, 1024)
    batch_size: int = setting(32, "Photos a step; the loss compares them with each other.", 2, 4096)
    learning_rate: float = setting(1e-3, "At its peak.", 1e-7, 1)
    patience: int = setting(3, "Epochs without a better validation tau before it stops.", 1, 1000)
    teacher_share: float = setting(0.7, "How much the default recipe's predictions count beside people's.", 0, 1)
    teacher: str = setting(backbone_spec.DEFAULT_BACKBONE, "The teacher's backbone.")
    from_scratch: bool = setting(False, "The teacher does not start from the bundled model.")

    def __post_init__(self) -> None:
        check_settings(self)

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        known = {each.name: each for each in fields(cls)}
        if unknown := sorted(options.keys() - known):
            raise HowhardError(f"fine-tuning has no option {unknown[0]!r}; it has {', '.join(known)}")
        return cls(**{name: _as_its_kind(known[name], value) for name, value in options.items()})


NUMBERS = tuple(each for each in fields(Settings) if each.type in (int, float))
"""Those that a page offers. A teacher may be a folder of the server, which only a command may name."""


def _as_its_kind(known: Field, value: Any) -> Any:
    kind, given = cast(type, known.type), type(value)
    if given is kind or (kind, given) == (float, int) or ((kind, given) == (int, float) and value % 1 == 0):
        return kind(value)
    raise HowhardError(f"{known.name} must be {_KINDS[kind]}, not {value!r}")
