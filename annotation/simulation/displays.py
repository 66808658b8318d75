"""Generated search displays: a few targets among distractors that vary in number and in likeness to them."""

import math
import random
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from PIL import Image, ImageDraw

from annotation.datasets.records import Dataset, ImageRecord, ObjectRecord

WIDTH, HEIGHT, COLUMNS, ROWS = 720, 540, 9, 7
_SMOOTHING = 2
_PAPER = "#f4f2ec"
# Far apart in lightness as well as in hue, for colour-blind visitors.
COLOURS = {"blue": "#1667d9", "yellow": "#f2c000", "black": "#1d1d22", "red": "#e8452c"}
SHAPES = {"triangle": (3, 1.0), "square": (4, 1.0), "star": (10, 0.45), "circle": (48, 1.0)}  # corners, inner radius
TARGETS = [("red", "triangle"), ("blue", "star"), ("yellow", "square"), ("black", "circle"), ("blue", "circle")]
DISTRACTORS = [kind for kind in product(COLOURS, SHAPES) if kind not in TARGETS]


@dataclass(frozen=True)
class Figure:
    kind: tuple[str, str]
    x: float
    y: float
    radius: float

    def draw(self, pen: ImageDraw.ImageDraw, turn: float) -> None:
        colour, shape = self.kind
        corners, inner = SHAPES[shape]
        points = []
        for corner in range(corners):
            angle = turn + 2 * math.pi * (corner + 0.5) / corners + math.pi / 2
            reach = self.radius * (1 if corner % 2 == 0 else inner)
            points.append(
                ((self.x + reach * math.cos(angle)) * _SMOOTHING, (self.y + reach * math.sin(angle)) * _SMOOTHING)
            )
        pen.polygon(points, fill=COLOURS[colour])


def generate_displays(folder: Path, count: int, seed: int = 0) -> tuple[Dataset, dict[str, float]]:
    """Write the pictures into `folder`. Returns their labels, and the difficulty to plant in each."""
    rng = random.Random(seed)
    dataset, difficulty = Dataset("generated displays"), {}
    for number in range(1, count + 1):
        name = f"display-{number:03}"
        crowding, likeness = rng.random(), rng.random()
        picture, objects = _display(rng, crowding, likeness)
        picture.save(path := folder / f"{name}.png", compress_level=1)
        dataset.images.append(ImageRecord(name, path, objects, (WIDTH, HEIGHT)))
        difficulty[name] = 2.9 * (crowding - 0.5) + 1.6 * (likeness - 0.5) + rng.gauss(0, 0.25)
    return dataset, difficulty


def with_wrong_labels(dataset: Dataset, count: int) -> Dataset:
    """The first `count` displays are each labelled with one target that they do not show."""
    images = list(dataset.images)
    for at, image in enumerate(images[:count]):
        absent = {" ".join(kind) for kind in TARGETS} - {item.category for item in image.objects}
        images[at] = replace(image, objects=(replace(image.objects[0], category=min(absent)),))
    return replace(dataset, images=images)


def _display(rng: random.Random, crowding: float, likeness: float) -> tuple[Image.Image, tuple[ObjectRecord, ...]]:
    kinds = rng.sample(TARGETS, 1 + (rng.random() < crowding * 0.7))
    targets = kinds + rng.choices(kinds, k=round(rng.random() * crowding * 2))
    alike = [kind for kind in DISTRACTORS if kind[0] == kinds[0][0] or kind[1] == kinds[0][1]]
    unlike = [kind for kind in DISTRACTORS if kind not in alike]
    distractors = [rng.choice(alike if rng.random() < likeness else unlike) for _ in range(round(3 * 17**crowding))]
    cells = rng.sample(list(product(range(COLUMNS), range(ROWS))), len(targets) + len(distractors))

    picture = Image.new("RGB", (WIDTH * _SMOOTHING, HEIGHT * _SMOOTHING), _PAPER)
    pen = ImageDraw.Draw(picture)
    objects = []
    for index, (kind, (column, row)) in enumerate(zip(targets + distractors, cells, strict=True)):
        x = (column + 0.5) * WIDTH / COLUMNS + rng.uniform(-16, 16)
        y = (row + 0.5) * HEIGHT / ROWS + rng.uniform(-16, 16)
        radius = rng.uniform(25, 34) - 9 * crowding
        is_target = index < len(targets)
        is_extra = is_target and index >= len(kinds)  # each class keeps one clear object, so no label is unfair
        difficult, occluded = is_extra and rng.random() < 0.4, is_extra and rng.random() < 0.5
        radius /= 2 if difficult else 1
        Figure(kind, x, y, radius).draw(pen, rng.uniform(-0.25, 0.25))
        if occluded:
            Figure(rng.choice(unlike), x + radius * 0.7, y + radius * 0.5, radius * 0.7).draw(pen, 0)
        if is_target:
            box = (x - radius, y - radius, x + radius, y + radius)
            inside = (max(box[0], 0), max(box[1], 0), min(box[2], WIDTH), min(box[3], HEIGHT))
            objects.append(ObjectRecord(" ".join(kind), inside, inside != box, occluded, difficult))
    return picture.reduce(_SMOOTHING), tuple(objects)
