"""Whether a map marks what raises the score: `python -m benchmarks.predictor.maps [--photos N] [--model FILE]`.

In each VOC 2007 photo, the hottest sixth of the cells are blurred away in the pixels, and the photo is scored again.
As many random cells are blurred instead: scattered, and in the marked cells' own shape at a random place, because
scattered patches add more edges.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from scipy import stats

from benchmarks.predictor.voc import files_of_2007
from howhard.files.photos import decode
from predictor.commands.predicting import add_quality
from predictor.inference import predict_each
from predictor.inputs import name_photos
from predictor.model import Model


def hidden(photo: Image.Image, cells: np.ndarray) -> Image.Image:
    mask = Image.fromarray(cells.astype(np.uint8) * 255).resize(photo.size, Image.Resampling.NEAREST)
    blurred = photo.reduce(16).filter(ImageFilter.GaussianBlur(2)).resize(photo.size, Image.Resampling.BILINEAR)
    return Image.composite(blurred, photo, mask.filter(ImageFilter.BoxBlur(4)))


def falls(model: Model, photo: Image.Image, rng: np.random.Generator) -> list[float] | None:
    """Of the score, without the marked, the scattered and the moved cells. None where the map marks nothing."""
    (whole,) = predict_each(name_photos([photo]), model, maps=True)
    heat = np.array(whole.heat)
    if not (marked := heat > np.quantile(heat, 5 / 6)).any():
        return None
    scattered = rng.permutation(marked.ravel()).reshape(marked.shape)
    moved = np.roll(marked, rng.integers(marked.shape), axis=(0, 1))
    versions = name_photos([hidden(photo, cells) for cells in (marked, scattered, moved)])
    return [whole.score - each.score for each in predict_each(versions, model)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=150)
    parser.add_argument("--model", type=Path)
    add_quality(parser)
    asked = parser.parse_args()
    model, rng = Model.load(asked.model, asked.quality), np.random.default_rng(0)
    found = [falls(model, decode(file.read_bytes()), rng) for file in files_of_2007()[-asked.photos :]]
    marked, *others = np.array([each for each in found if each]).T
    print(f"{len(marked)} of {len(found)} photos have marks; hiding them lowers the score by {marked.mean():.3f}")
    for name, other in zip(("scattered", "moved"), others, strict=True):
        low, high = stats.ttest_rel(marked, other).confidence_interval()
        print(
            f"{name} cells lower it by {other.mean():.3f}; the difference is {(marked - other).mean():.3f} "
            f"(95% interval {low:.3f} to {high:.3f}), and is above 0 in {(marked > other).mean():.0%} of the photos"
        )


if __name__ == "__main__":
    main()
