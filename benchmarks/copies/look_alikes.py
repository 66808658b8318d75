"""Versions of a photo that stay on its side of a split, and different pictures that are held together with it.

    python -m benchmarks.copies.look_alikes [--photos 200]

The distance was chosen on versions of VOC 2007 photos, so these are of VOC 2012.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from annotation.simulation.displays import generate_displays
from benchmarks.copies.material import CHANGES, LOOK_ALIKES, saved, search_arrays
from benchmarks.predictor.voc import DATA, photo_files
from howhard.files.appearance import SIDE, appearance_of
from howhard.files.photos import content_hash, decode
from predictor.copies import clusters_of, count_known
from predictor.learning import Photo
from predictor.model import Model
from predictor.splits import split_by_key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=int, default=200)
    count, rng = parser.parse_args().photos, random.Random(1)
    files = [file.read_bytes() for file in rng.sample(photo_files(), count)]
    originals = hashed(files)
    for name, change in LOOK_ALIKES.items():
        clusters = clusters_of(originals + hashed(saved(change(decode(data))) for data in files))
        caught = sum(one == other for one, other in zip(clusters[:count], clusters[count:], strict=True))
        false = 2 * count - caught - len(set(clusters))
        print(f"{name:28} {caught} of {count} join their photo; {false} false joins", flush=True)

    voc = {year: hashed(map(Path.read_bytes, DATA.glob(f"VOC{year}/JPEGImages/*.jpg"))) for year in (2012, 2007)}
    for year, photos in voc.items():
        describe(f"VOC {year}", photos)
    model = Model.load()
    print("VOC 2007 photos that the bundled model takes for its own:", count_known((), model.appearances, voc[2007]))
    with tempfile.TemporaryDirectory() as folder:
        records = generate_displays(Path(folder), count, 1)[0].images
        describe("demo displays", hashed(record.photo.read_bytes() for record in records))
    pairs = (search_arrays(rng, rng.choice(CHANGES)) for _ in range(count // 2))
    describe("search arrays, in pairs", hashed(saved(each) for pair in pairs for each in pair))


def hashed(files: Iterable[bytes]) -> list[Photo]:
    """Each is a group of its own, as no pixels are compared."""
    return [Photo("", content_hash(data), bytes, appearance=appearance_of(decode(data, SIDE))) for data in files]


def describe(name: str, photos: list[Photo]) -> None:
    clusters = clusters_of(photos)
    before, after = split_by_key([photo.group for photo in photos]), split_by_key(clusters)
    moved = sum(len(set(old) - set(new)) for old, new in zip(before, after, strict=True))
    sizes = dict(sorted(Counter(Counter(clusters).values()).items()))
    print(f"{name}: {len(photos):,} pictures; clusters by size {sizes}; {moved} change part", flush=True)


if __name__ == "__main__":
    main()
