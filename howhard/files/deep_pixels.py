"""Bringing pixels of more than 8 bits into 8. Pillow clips them, or keeps the high byte of each."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from PIL import Image, ImageFile

from howhard.files.strips import strips

# Cameras put 10, 12 or 14 bits into a 16-bit file, which seldom says so.
_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_DEEP_COLOUR = re.compile(r"(RGB[AX]?;16)([BLN])")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def converter(photo: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """What brings each strip of this photo into 8 bits."""
    if not photo.mode.startswith(("I", "F")):
        return lambda strip: strip
    black, white = _black_and_white(np.asarray(strip) for _, strip in strips(photo))
    return lambda strip: Image.fromarray(_scaled(np.asarray(strip), black, white))


def has_deep_colour(photo: ImageFile.ImageFile) -> bool:
    """Of a photo that is not loaded yet."""
    return photo.format in ("PNG", "TIFF") and any(_DEEP_COLOUR.search(str(tile.args)) for tile in photo.tile)


def restore_low_bytes(photo: Image.Image, data: bytes) -> None:
    """Pillow has no mode for 16-bit colour, but gives the low bytes where it is told the opposite byte order."""
    if any(np.asarray(strip)[..., :3].max() >= 64 for _, strip in strips(photo)):
        return
    low = Image.open(io.BytesIO(data), formats=["PNG", "TIFF"])
    low.tile = [tile._replace(args=_in_other_order(tile.args)) for tile in low.tile]
    low.load()

    def levels() -> Iterator[np.ndarray]:
        for (_, high_bytes), (_, low_bytes) in zip(strips(photo), strips(low), strict=True):
            yield np.asarray(high_bytes).astype(np.uint16) << 8 | np.asarray(low_bytes)

    colours = _black_and_white(each[..., :3] for each in levels())
    has_low_alpha = len(photo.getbands()) == 4 and max(each[..., 3].max() for each in levels()) in _WHITES
    alphas = _black_and_white(each[..., 3] for each in levels()) if has_low_alpha else None
    for (top, strip), each in zip(strips(photo), levels(), strict=True):
        pixels = np.array(strip)
        pixels[..., :3] = _scaled(each[..., :3], *colours)
        if alphas:
            pixels[..., 3] = _scaled(each[..., 3], *alphas)
        photo.paste(Image.fromarray(pixels), (0, top))


def _in_other_order(args: tuple | str | None) -> tuple | str:
    if isinstance(args, tuple):
        return _in_other_order(args[0]), *args[1:]
    return _DEEP_COLOUR.sub(lambda found: found[1] + _OTHER_ORDER[found[2]], args or "")


def _black_and_white(parts: Iterable[np.ndarray]) -> tuple[float, float]:
    """White is the least usual top that holds the values. Those that fit none are stretched over the whole range."""
    black, top, is_widened = 0.0, 0.0, True
    for values in parts:
        finite = np.isfinite(levels := values.astype(np.float32))
        black, top = float(levels.min(initial=black, where=finite)), float(levels.max(initial=top, where=finite))
        is_widened = is_widened and values.dtype.kind != "f" and not (values % np.uint16(257)).any()
    white: float = next((white for white in _WHITES if top <= white), top)
    if is_widened and white <= 65535 and not black:
        return black, 65535  # from 8 bits, so it is as dark as it looks
    return black, top if black or (white <= 255 and top < white / 4) else white


def _scaled(values: np.ndarray, black: float, white: float) -> np.ndarray:
    levels = (values.astype(np.float32) - black) / ((white - black) or 1) * 255
    return np.nan_to_num(levels).round().clip(0, 255).astype(np.uint8)
