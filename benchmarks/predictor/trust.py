"""`unfamiliar` and `reasons`, measured: `python -m benchmarks.predictor.trust [--photos N] [--model FILE]`.

The everyday photos are VOC 2007's, from which no bundled model learned either. The cost is in CPU seconds.
"""

import argparse
import io
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from sklearn.datasets import load_sample_images

from annotation.simulation.displays import generate_displays
from benchmarks.predictor import pictures
from benchmarks.predictor.voc import files_of_2007
from predictor.bundling.boxes import Boxes
from predictor.bundling.explaining import true_reasons
from predictor.commands.predicting import add_quality
from predictor.features import Source
from predictor.metrics import kendall_tau
from predictor.model import Model
from predictor.reasons import PHRASES

_OF_A_KIND = 20
_CHANGED_PHOTOS = 100


def saved(photo: Image.Image, quality: int) -> Image.Image:
    photo.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "grey": lambda photo: photo.convert("L"),
    "a third of the size": lambda photo: photo.reduce(3),
    "enlarged, at JPEG quality 95": lambda photo: saved(ImageOps.scale(photo, 2), 95),
    "at JPEG quality 20": lambda photo: saved(photo, 20),
    "half as bright": lambda photo: ImageEnhance.Brightness(photo).enhance(0.5),
}


def boxes_of(file: Path) -> Boxes:
    labels = ElementTree.parse(file.parents[1] / "Annotations" / f"{file.stem}.xml")

    def each(tag: str) -> list[str]:
        return [one.findtext(tag, "0") for one in labels.findall("object")]

    size = [float(labels.findtext(f"size/{tag}", "")) for tag in ("width", "height")]
    corners = np.array([each(f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")], float).T / (size * 2)
    flags = np.array([each(tag) for tag in ("truncated", "occluded", "difficult")], float).T
    return Boxes(np.array(each("name")), corners, flags)


def report_reasons(estimates: np.ndarray, boxes: list[Boxes]) -> None:
    for phrase, estimate, true in zip(PHRASES, estimates.T, np.array([*map(true_reasons, boxes)]).T, strict=True):
        if not np.ptp(true):
            print(f"{phrase}: not labelled here")
            continue
        given, above = estimate > 0, true > np.median(true)
        print(
            f"{phrase}: tau {kendall_tau(estimate, true):.2f}; given for {given.mean():.0%}, of which "
            f"{above[given].mean():.0%} are above the median, against {above[~given].mean():.0%} of the others"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, help="default: all")
    parser.add_argument("--model", type=Path)
    add_quality(parser)
    asked = parser.parse_args()
    model, files = Model.load(asked.model, asked.quality), files_of_2007()[: asked.photos]

    def report(name: str, sources: Iterable[Source]) -> np.ndarray:
        features = np.array([reading.features for reading in model.scorer.readings(sources, "cpu")])
        print(f"{name}: {model.familiarity.is_unfamiliar(features).sum()} of {len(features)} marked", flush=True)
        return features

    report("scikit-learn's two photos", map(Image.fromarray, load_sample_images().images))  # also loads the backbone
    started = time.process_time()
    features = report("VOC 2007", (file.read_bytes for file in files))
    scored = time.process_time()
    for row in features:
        _ = model.familiarity.is_unfamiliar(row), model.reasons and model.reasons(row)
    print(f"both cost {(time.process_time() - scored) / (scored - started):.1%} of scoring")
    if model.reasons:
        report_reasons(model.reasons.estimates(features), [boxes_of(file) for file in files])
    for name, change in CHANGES.items():
        report(name, (change(Image.open(file)) for file in files[-_CHANGED_PHOTOS:]))
    for draw in pictures.DRAWN:
        report(draw.__name__, (draw(Random(1000 + number)) for number in range(_OF_A_KIND)))
    report("screenshots", list(pictures.screenshots(_OF_A_KIND)))
    with TemporaryDirectory() as folder:
        generate_displays(Path(folder), _OF_A_KIND)
        shown = [file for file in Path(folder).rglob("*") if file.suffix in (".jpg", ".png")]
        report("the demo's displays", (file.read_bytes for file in shown))


if __name__ == "__main__":
    main()
