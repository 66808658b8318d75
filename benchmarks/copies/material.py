"""Copies of a picture, and pairs of pictures that differ by one item."""

import io
import math
import random
from collections.abc import Callable
from functools import partial

from PIL import Image, ImageDraw, ImageEnhance, ImageOps

Pair = tuple[Image.Image, Image.Image]


def saved(picture: Image.Image, kind: str = "JPEG", quality: int = 90) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, kind, quality=quality, compress_level=1)
    return stream.getvalue()


def scaled(picture: Image.Image, by: float, how: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    return picture.resize((round(picture.width * by), round(picture.height * by)), how)


def brightened(picture: Image.Image, by: float) -> Image.Image:
    return ImageEnhance.Brightness(picture).enhance(by)


def trimmed(picture: Image.Image, share: float) -> Image.Image:
    """With that share of its width or height cut from each of its four sides."""
    return ImageOps.crop(picture, (round(picture.width * share), round(picture.height * share)))


VARIANTS: dict[str, Callable[[Image.Image], bytes]] = {
    "JPEG 95": partial(saved, quality=95),
    "JPEG 60": partial(saved, quality=60),
    "JPEG 30": partial(saved, quality=30),
    "WebP 75": partial(saved, kind="WEBP", quality=75),
    "half the size": lambda picture: saved(scaled(picture, 0.5), quality=75),
    "1.5 times the size": lambda picture: saved(scaled(picture, 1.5, Image.Resampling.BILINEAR)),
    "224 x 224": lambda picture: saved(picture.resize((224, 224), Image.Resampling.LANCZOS)),
    "mirrored": lambda picture: saved(ImageOps.mirror(picture), quality=75),
    "brightness x 0.6": lambda picture: saved(brightened(picture, 0.6), quality=75),
    "brightness x 1.15": lambda picture: saved(brightened(picture, 1.15), quality=75),
    "brightness x 1.4": lambda picture: saved(brightened(picture, 1.4), quality=75),
    "brightness + 30": lambda picture: saved(picture.point(lambda level: min(level + 30, 255))),
    "gamma 0.7": lambda picture: saved(picture.point(lambda level: round(255 * (level / 255) ** 0.7))),
    "all at once": lambda picture: saved(ImageOps.mirror(scaled(brightened(picture, 1.2), 0.7)), quality=70),
}
LOOK_ALIKES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "greyscale": ImageOps.grayscale,
    "4 pixels off each side": partial(ImageOps.crop, border=4),
    **{f"{share:.0%} off each side": partial(trimmed, share=share) for share in (0.01, 0.02, 0.03, 0.05)},
    "bars of 5% above and below": lambda picture: ImageOps.expand(picture, (0, picture.height // 20)),
    "letterboxed to a square": lambda picture: ImageOps.pad(picture, (max(picture.size),) * 2),
}
CHANGES = ("removed", "colour", "lightness", "turned by 90", "turned by 15", "T to L")
_STROKES = {"bar": [(0, -1, 0, 1)], "T": [(-1, -1, 1, -1), (0, -1, 0, 1)], "L": [(-1, -1, 1, -1), (-1, -1, -1, 1)]}


def search_arrays(rng: random.Random, change: str) -> Pair:
    """Of 4 to 48 bars or letters on a plain ground, 16 to 50 pixels long, on a grid or off it."""
    size = rng.choice([(512, 512), (800, 600), (1024, 768), (1920, 1080)])
    ground, ink, other_hue, other_lightness = rng.choice(
        [
            ("white", "black", "#900000", "#707070"),
            ("black", "white", "yellow", "#909090"),
            ("gray", "black", "navy", "white"),
            ("gray", "#d02020", "#108010", "#701010"),
            ("white", "#2060d0", "#20a060", "#90b0f0"),
        ]
    )
    reach, jitter = rng.uniform(8, 25), rng.choice([0, 0.15])
    shape = "T" if change == "T to L" else rng.choice(list(_STROKES))
    items = [
        (
            (cell % 8 + 0.5 + rng.uniform(-jitter, jitter)) * size[0] / 8,
            (cell // 8 + 0.5 + rng.uniform(-jitter, jitter)) * size[1] / 6,
            rng.choice([0, 90, 180, 270]),
            shape,
            ink,
        )
        for cell in rng.sample(range(48), rng.choice([4, 8, 16, 32, 48]))
    ]
    x, y, turn, *_ = items[0]
    changed = {
        "removed": [],
        "colour": [(x, y, turn, shape, other_hue)],
        "lightness": [(x, y, turn, shape, other_lightness)],
        "turned by 90": [(x, y, turn + 90, shape, ink)],
        "turned by 15": [(x, y, turn + 15, shape, ink)],
        "T to L": [(x, y, turn, "L", ink)],
    }[change]

    def drawn(items: list[tuple]) -> Image.Image:
        pen = ImageDraw.Draw(picture := Image.new("RGB", size, ground))
        for x, y, turn, shape, colour in items:
            spin = reach * complex(math.cos(math.radians(turn)), math.sin(math.radians(turn)))
            for stroke in _STROKES[shape]:
                ends = [complex(x, y) + spin * complex(*end) for end in (stroke[:2], stroke[2:])]
                pen.line([(end.real, end.imag) for end in ends], colour, round(reach / 4))
        return picture

    return drawn(items), drawn(changed + items[1:])


def with_an_object(rng: random.Random, photo: Image.Image, other: Image.Image, side: int) -> Pair:
    """A disc, cut from the middle of another photo, is pasted anywhere."""
    ImageDraw.Draw(mask := Image.new("L", (side, side))).ellipse((0, 0, side, side), 255)
    middle = ImageOps.fit(other, (3 * side, 3 * side)).crop((side, side, 2 * side, 2 * side))
    changed = photo.copy()
    changed.paste(middle, (rng.randrange(photo.width - side), rng.randrange(photo.height - side)), mask)
    return photo, changed
