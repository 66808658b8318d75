"""Bringing pixels of more than 8 bits into 8. Pillow clips them, or keeps the high byte of each."""

import io
import re
import sys

import numpy as np
from PIL import Image, ImageFile

# Cameras put 10, 12 or 14 bits into a 16-bit file, which seldom says so.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_DEEP_COLOUR = re.compile(r"(RGB[AX]?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def to_eight_bits(photo: Image.Image) -> Image.Image:
    return Image.fromarray(_scaled(np.asarray(photo))) if photo.mode.startswith(("I", "F")) else photo


def has_deep_colour(photo: ImageFile.ImageFile) -> bool:
    """Of a photo that is not loaded yet."""
    return photo.format in ("PNG", "TIFF") and any(_DEEP_COLOUR.search(str(tile.args)) for tile in photo.tile)


def restore_low_bytes(photo: Image.Image, data: bytes) -> None:
    """Pillow has no mode for 16-bit colour, but gives the low bytes where it is told the opposite byte order."""
    pixels = np.array(photo)
    if pixels[..., :3].max() >= 64:
        return
    low = Image.open(io.BytesIO(data), formats=["PNG", "TIFF"])
    low.tile = [tile._replace(args=_in_other_order(tile.args)) for tile in low.tile]
    levels = pixels.astype(np.uint16) << 8 | np.asarray(low)
    pixels[..., :3] = _scaled(levels[..., :3])
    if pixels.shape[2] == 4 and levels[..., 3].max() in _WHITES:
        pixels[..., 3] = _scaled(levels[..., 3])
    photo.paste(Image.fromarray(pixels))


def _in_other_order(args: tuple | str | None) -> tuple | str:
    if isinstance(args, tuple):
        return _in_other_order(args[0]), *args[1:]
    return _DEEP_COLOUR.sub(lambda found: found[1] + _OTHER_ORDER[found[2]], args or "")


def _scaled(values: np.ndarray) -> np.ndarray:
    """White is the least usual top that holds the values. Those that fit none are stretched over the whole range."""
    levels = values.astype(np.float32)
    finite = np.isfinite(levels)
    black, top = float(levels.min(initial=0, where=finite)), float(levels.max(initial=0, where=finite))
    white: float = next((white for white in _WHITES if top <= white), top)
    if values.dtype.kind != "f" and white <= 65535 and not black and not (values % np.uint16(257)).any():
        white = 65535  # widened from 8 bits, so it is as dark as it looks
    elif black or (white <= 255 and top < white / 4):
        white = top
    levels = (levels - black) / ((white - black) or 1) * 255
    return np.nan_to_num(levels).round().clip(0, 255).astype(np.uint8)
