"""What the device `auto` means on a server. Importing this does not import torch."""

import os

from howhard.errors import HowhardError
from predictor.backbone_spec import DEVICES


def configured(device: str) -> str:
    """`HOWHARD_DEVICE` in place of `auto`. A device that was chosen by name stands."""
    if device != "auto":
        return device
    if (wanted := os.environ.get("HOWHARD_DEVICE") or "auto") not in DEVICES:
        raise HowhardError(f"HOWHARD_DEVICE must be one of {', '.join(DEVICES)}, not {wanted!r}")
    return wanted
