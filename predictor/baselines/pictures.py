"""The paper's Figure 2 for any photo: what the baselines see in it."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from predictor.baselines import detectors

TOP_WINDOWS = 5


class View(NamedTuple):
    picture: Image.Image
    value: float
    """The baseline's figure for the photo."""


def baseline_views(photo: Image.Image) -> dict[str, View]:
    """Edges, segments and objectness, in pictures of one size."""
    pixels = detectors.pixels_within(photo, detectors.SEGMENT_SIDE)
    edges = detectors.find_edges(detectors.pixels_within(photo, detectors.EDGE_SIDE))
    segments, windows = detectors.find_segments(pixels), detectors.find_windows(edges)
    count, canvas = int(segments.max()) + 1, Image.fromarray(pixels)
    ink = Image.fromarray((255 * (1 - edges.strength)).astype(np.uint8))
    colours = np.random.default_rng(0).integers(40, 256, (count, 3), dtype=np.uint8)
    return {
        "edges": View(ink.resize(canvas.size, Image.Resampling.BICUBIC), float(edges.strength.sum())),
        "segments": View(Image.fromarray(colours[segments]), count),
        "objectness": View(_boxed(canvas, windows.boxes * canvas.width / ink.width), float(windows.scores.sum())),
    }


def _boxed(canvas: Image.Image, boxes: np.ndarray) -> Image.Image:
    """From red for the best window to black, as in the paper. The best is drawn last, on top."""
    pen = ImageDraw.Draw(canvas)
    for rank, (left, top, width, height) in reversed(list(enumerate(boxes[:TOP_WINDOWS]))):
        red = round(255 * (1 - rank / (TOP_WINDOWS - 1)))
        pen.rectangle((left, top, left + width, top + height), outline=(red, 0, 0), width=1 + max(canvas.size) // 200)
    return canvas
