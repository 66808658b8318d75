"""A crude detector for the generated displays, so that the demo has a model to evaluate and downloads none."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

from annotation.simulation.displays import COLOURS, SHAPES, TARGETS, Figure

SHRUNK_BY = 4  # it sees a thumbnail, so it loses small figures and merges those that touch
_SIDE = 16
_NEAR = 70
Detection = tuple[str, float, float, float, float, float]
"""Class, confidence, and the corners of the box."""


def detect(display: Image.Image) -> Iterator[Detection]:
    """Each blob of one colour is the shape that it overlaps most."""
    pixels = np.asarray(display.convert("RGB").reduce(SHRUNK_BY), float)
    for colour, code in COLOURS.items():
        blobs, _ = ndimage.label(np.linalg.norm(pixels - ImageColor.getrgb(code), axis=2) < _NEAR)
        for number, window in enumerate(ndimage.find_objects(blobs), 1):
            outline = _outline(blobs[window] == number)
            overlaps = {name: (outline & _ideal(name)).sum() / (outline | _ideal(name)).sum() for name in SHAPES}
            if (colour, shape := max(overlaps, key=overlaps.__getitem__)) in TARGETS:
                points = (np.argwhere(blobs == number) + 0.5) * SHRUNK_BY
                y, x = centre = points.mean(axis=0)
                radius = np.linalg.norm(points - centre, axis=1).max() + SHRUNK_BY
                yield f"{colour} {shape}", overlaps[shape], x - radius, y - radius, x + radius, y + radius


def _outline(mask: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(mask).resize((_SIDE, _SIDE)))


@cache
def _ideal(shape: str) -> np.ndarray:
    picture = Image.new("RGB", (128, 128))
    Figure(("red", shape), 32, 32, 30).draw(ImageDraw.Draw(picture), 0)
    return _outline(np.asarray(picture.crop(picture.getbbox()).convert("L")) > 0)
