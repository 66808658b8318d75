"""Generated pictures that are no photos, by kind."""

import io
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from playwright.sync_api import sync_playwright

from tests.support.datasets import picture

_SIZES = ((500, 375), (375, 500), (640, 480), (400, 400), (800, 450))
_PROSE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text().split()
_SIGNS = "★☂☎♞♥✈✂☀⚑♫✉⚙☺⌂✔♻⚓☕✎❄"


def _colour(rng: Random) -> tuple[int, int, int]:
    return rng.randrange(256), rng.randrange(256), rng.randrange(256)


def _words(rng: Random, count: int) -> str:
    return " ".join(word for word in rng.choices(_PROSE, k=count) if word.isalpha())


def _canvas(rng: Random, colour: object = "white") -> tuple[Image.Image, ImageDraw.ImageDraw]:
    return (image := Image.new("RGB", rng.choice(_SIZES), colour)), ImageDraw.Draw(image)  # type: ignore[arg-type]


def _points(rng: Random, image: Image.Image, count: int) -> list[tuple[int, int]]:
    return [(rng.randrange(image.width), rng.randrange(image.height)) for _ in range(count)]


def blank(rng: Random) -> Image.Image:
    return _canvas(rng, rng.choice(["white", "black", "grey", _colour(rng), _colour(rng)]))[0]


def noise(rng: Random) -> Image.Image:
    (width, height), grain = rng.choice(_SIZES), rng.choice([1, 1, 1, 2, 8, 30])
    values = np.random.default_rng(rng.getrandbits(32)).normal(128, rng.choice([25, 80]), (height, width, 3))
    image = Image.fromarray(values[::grain, ::grain].clip(0, 255).astype(np.uint8)).resize((width, height))
    return image if rng.random() < 0.6 else image.convert("L")


def gradient(rng: Random) -> Image.Image:
    ramp = rng.choice([Image.linear_gradient, Image.radial_gradient])("L").rotate(rng.choice([0, 90]))
    return ImageOps.colorize(ramp, _colour(rng), _colour(rng)).resize(rng.choice(_SIZES))


def pattern(rng: Random) -> Image.Image:
    (width, height), step = rng.choice(_SIZES), rng.randrange(6, 70)
    down, across = np.mgrid[:height, :width]
    rings = np.hypot(down - height / 2, across - width / 2)
    bands = rng.choice([down // step + across // step, across // step, (down + across) // step, rings // step])
    return ImageOps.colorize(Image.fromarray((bands % 2 * 255).astype(np.uint8)), _colour(rng), _colour(rng))


def text_page(rng: Random) -> Image.Image:
    paper, ink = rng.choice([("white", "black"), ("ivory", "navy"), ("black", "lightgreen")])
    (image, pen), size = _canvas(rng, paper), rng.choice([10, 14, 20, 40])
    pen.text((20, 20), "\n".join(_words(rng, 20) for _ in range(50)), ink, ImageFont.load_default(size))
    return image


def clip_art(rng: Random) -> Image.Image:
    """A house under a sun, with trees and people."""
    image, pen = _canvas(rng, rng.choice(["white", "skyblue"]))
    ground, left = int(image.height * rng.uniform(0.6, 0.8)), rng.randrange(20, 200)
    pen.rectangle((0, ground, *image.size), rng.choice(["green", "tan", "white"]))
    pen.circle((rng.randrange(image.width), 60), 40, "gold", "black", 2)
    pen.rectangle((left, ground - 110, left + 150, ground + 10), _colour(rng), "black", 3)
    pen.polygon(
        [(left - 15, ground - 110), (left + 75, ground - 180), (left + 165, ground - 110)], "firebrick", "black"
    )
    pen.rectangle((left + 55, ground - 60, left + 95, ground + 10), "brown", "black", 2)
    for x, _ in _points(rng, image, rng.randrange(1, 5)):
        pen.rectangle((x - 8, ground - 40, x + 8, ground + 40), "saddlebrown")
        pen.circle((x, ground - 60), rng.randrange(15, 45), rng.choice(["darkgreen", "pink"]), "black", 2)
    return image


def icon(rng: Random) -> Image.Image:
    image = Image.new("RGB", (256, 256), "white")
    (pen := ImageDraw.Draw(image)).rounded_rectangle((8, 8, 248, 248), 50, rng.choice(["white", _colour(rng)]))
    pen.text((128, 128), rng.choice(_SIGNS), _colour(rng), ImageFont.truetype("DejaVuSans.ttf", 190), "mm")
    return image


def line_drawing(rng: Random) -> Image.Image:
    image, pen = _canvas(rng)
    for start in _points(rng, image, rng.randrange(3, 25)):
        turns = np.cumsum([rng.gauss(0, 0.4) for _ in range(40)]) + rng.uniform(0, 6)
        path = start + 7 * np.cumsum(np.column_stack([np.cos(turns), np.sin(turns)]), axis=0)
        pen.line(path.ravel().tolist(), "black", rng.randrange(1, 4))
    return image


def diagram(rng: Random) -> Image.Image:
    image, pen = _canvas(rng)
    pen.line(nodes := _points(rng, image, rng.randrange(4, 12)), "grey", 2)
    for x, y in nodes:
        pen.rounded_rectangle((x - 50, y - 20, x + 50, y + 20), 8, rng.choice(["lightblue", "wheat", "white"]), "black")
        pen.text((x, y), _words(rng, 2), "black", ImageFont.load_default(13), "mm")
    return image


def chart(rng: Random) -> Image.Image:
    image, pen = _canvas(rng, rng.choice(["white", "whitesmoke"]))
    (width, height), kind = image.size, rng.choice(["bars", "lines", "dots", "pie", "cells"])
    pen.text((width / 2, 15), _words(rng, 5), "black", ImageFont.load_default(16), "mm")
    if kind == "pie":
        ends = [0, *sorted(rng.sample(range(360), 5)), 360]
        for at in range(6):
            pen.pieslice((40, 40, *[min(image.size) - 20] * 2), ends[at], ends[at + 1], _colour(rng))
        return image
    pen.line([(40, 30), (40, height - 30), (width - 20, height - 30)], "black", 2)
    for y in range(40, height - 30, 40):
        pen.text((10, y), str(height - y), "black")
    if kind == "cells":
        cells = Image.frombytes("L", (10, 10), rng.randbytes(100)).resize((width - 70, height - 70), 0)
        image.paste(ImageOps.colorize(cells, "indigo", "yellow", "teal"), (45, 35))
    for colour in (_colour(rng) for _ in range(rng.randrange(1, 4))):
        marks = [(x, rng.randrange(40, height - 40)) for x in range(55, width - 30, 5 if kind == "dots" else 40)]
        for x, y in marks:
            if kind == "bars":
                pen.rectangle((x - 12, y, x + 12, height - 31), colour)
            elif kind == "dots":
                pen.circle((x, y), 3, colour)
        if kind == "lines":
            pen.line(marks, colour, 3)
    return image


def shapes(rng: Random) -> Image.Image:
    return picture(rng.random(), rng.randrange(1, 80), rng.choice(_SIZES))


DRAWN: tuple[Callable[[Random], Image.Image], ...] = (
    *(blank, noise, gradient, pattern, text_page, clip_art, icon, line_drawing, diagram, chart, shapes),
)


def screenshots(count: int) -> Iterator[Image.Image]:
    """Made-up pages with a bar, a menu, cards, forms and tables, in Chromium."""
    rng = Random(0)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for _ in range(count):
            row = "<tr>" + "".join(f"<td>{_words(rng, 2)}" for _ in range(4))
            parts = [
                f"<h2>{_words(rng, 4)}</h2><p>{_words(rng, 60)}",
                f"<table border>{row * 8}</table>",
                f"<p>{_words(rng, 3)} <input> <button>Save</button> <input type=range><progress></progress>" * 3,
                f"<div style='height:140px;background:linear-gradient(rgb{_colour(rng)},rgb{_colour(rng)})'></div>",
                f"<pre>{'<br>'.join(_words(rng, 7) for _ in range(12))}</pre>",
            ]
            cards = "".join(f"<div style='flex:1 300px;border:1px solid'>{p}</div>" for p in rng.choices(parts, k=8))
            width, height = rng.choice([(1280, 720), (1024, 768), (390, 800)])
            page.set_viewport_size({"width": width, "height": height})
            page.set_content(
                f"<html style='color-scheme:{rng.choice(['light', 'dark'])};font-family:sans-serif'>"
                f"<h1 style='background:rgb{_colour(rng)};padding:12px'>{_words(rng, 4)}</h1>"
                f"<main style='display:flex;flex-wrap:wrap;gap:16px'>{cards}</main>"
            )
            yield Image.open(io.BytesIO(page.screenshot()))
