"""How many changed copies `inspect` finds, and how many different pictures it joins.

    python -m benchmarks.inspecting.duplicates [--photos 40] [--quality fast]

The thresholds were chosen on versions of VOC 2007 photos, so these are of VOC 2012.
"""

import argparse
import random
from functools import partial

from PIL import Image, ImageOps

from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.inspecting.duplicates import find_duplicates
from analysis.evaluation.scoring import predict_scores
from benchmarks.copies.material import brightened, saved, scaled, search_arrays, trimmed
from benchmarks.predictor.voc import photo_files
from howhard.files.photos import decode
from predictor.commands.predicting import add_quality
from predictor.model import Model

CHANGES = {
    "half the size, at JPEG quality 30": lambda photo: decode(saved(scaled(photo, 0.5), quality=30)),
    "mirrored and darker": lambda photo: brightened(ImageOps.mirror(photo), 0.6),
    "grey": ImageOps.grayscale,
    "3% off each side": partial(trimmed, share=0.03),
    "10% off each side": partial(trimmed, share=0.1),
    "turned by 10 degrees": lambda photo: photo.rotate(10, Image.Resampling.BICUBIC),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=int, default=40)
    add_quality(parser)
    options, rng = parser.parse_args(), random.Random(1)
    model = Model.load(None, options.quality)
    originals = [decode(file.read_bytes()) for file in rng.sample(photo_files(), options.photos)]

    def scored(name: str, pictures: list[Image.Image]) -> tuple[list[Photo], dict]:
        photos = [Photo(f"{at} {name}", partial(bytes, saved(picture))) for at, picture in enumerate(pictures)]
        return photos, predict_scores(Collection(name, photos), model).predictions

    photos, predictions = scored("original", originals)
    for name, change in CHANGES.items():
        copies, of_copies = scored(name, list(map(change, originals)))
        groups = find_duplicates(photos + copies, predictions | of_copies, model).groups
        right = sum(len({image.split()[0] for image in group}) == 1 for group in groups)
        print(f"{name:36} {right} of {len(photos)} found; {len(groups) - right} false groups", flush=True)
    groups = find_duplicates(*scored("array", [search_arrays(rng, "removed")[0] for _ in originals]), model).groups
    print(f"different search arrays: {sum(map(len, groups))} of {len(photos)} are joined")


if __name__ == "__main__":
    main()
