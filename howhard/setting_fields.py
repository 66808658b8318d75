"""Dataclass fields with a description and limits, from which commands make flags and pages make forms."""

import math
from collections.abc import Sequence
from dataclasses import field, fields
from typing import Any

from howhard.errors import HowhardError


def setting(default: Any, about: str, least: float = 0, most: float | None = None, choices: Sequence[str] = ()) -> Any:
    """A number takes `least` and `most`, and a text takes `choices`."""
    return field(default=default, metadata={"help": about, "least": least, "most": most, "choices": choices or None})


def check_settings(settings: Any) -> None:
    """Refuses a dataclass of such fields if a value is outside its limits."""
    for each in fields(settings):
        name, value = each.name, getattr(settings, each.name)
        least, most, choices = (each.metadata[key] for key in ("least", "most", "choices"))
        if isinstance(each.default, str):
            if choices and value not in choices:
                raise HowhardError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        elif most is not None and not least <= value <= most:
            raise HowhardError(f"{name} must be from {least:g} to {most:,}, not {value}")
        elif not least <= value < math.inf:
            raise HowhardError(f"the setting {name} must be a number, {least:g} or more; got {value}")
