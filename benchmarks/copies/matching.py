"""Copies that are missed, and different pictures that are taken for copies.

    python -m benchmarks.copies.matching [--photos 60] [--seed 1]

The thresholds were chosen on VOC 2007 photos and on search arrays of seed 0. This takes VOC 2012 and another seed.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import ImageDraw

from annotation.simulation.displays import generate_displays
from benchmarks.copies.material import CHANGES, VARIANTS, saved, search_arrays, with_an_object
from benchmarks.predictor.voc import DATA, photo_files
from howhard.files.appearance import SIDE, AppearanceIndex, appearance_of
from howhard.files.copies import group_copies
from howhard.files.photos import content_hash, decode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--photos", type=int, default=60, help="for each kind of pair")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    tried, alike, same = Counter[str](), Counter[str](), Counter[str]()
    for kind, *pair in pairs(random.Random(options.seed), options.photos):
        files = dict(zip("ab", pair, strict=True))
        appearances = {key: appearance_of(decode(data, SIDE)) for key, data in files.items()}
        tried[kind] += 1
        alike[kind] += bool(AppearanceIndex([appearances["a"]]).near(appearances["b"]))
        same[kind] += group_copies(appearances, files.__getitem__)["b"] == "a"
    print(f"{'':36}pairs  alike by the hash  taken for copies")
    for kind, count in tried.items():
        print(f"{kind:36}{count:5}{alike[kind]:19}{same[kind]:18}", flush=True)
    among_distinct_photos()


def pairs(rng: random.Random, count: int) -> Iterator[tuple[str, bytes, bytes]]:
    for file in rng.sample(files := photo_files(), count):
        photo = decode(data := file.read_bytes())
        for name, variant in VARIANTS.items():
            yield f"copy: {name}", data, variant(photo)
        for side in (12, 20, 32):
            _, changed = with_an_object(rng, photo, decode(rng.choice(files).read_bytes()), side)
            yield f"different: an object of {side} pixels", data, saved(changed, quality=rng.choice([75, 90]))
    for number in range(count):
        for change in CHANGES:
            one, other = search_arrays(rng, change)
            kind = ("PNG", "JPEG")[number % 2]
            yield f"different: one item {change}", saved(one, kind, 80), saved(other, kind, 80)
        yield "copy: of a search array", saved(one, "PNG"), rng.choice(list(VARIANTS.values()))(one)
    with tempfile.TemporaryDirectory() as folder:
        for record in generate_displays(Path(folder), count, rng.randrange(1, 1000))[0].images:
            display = decode(data := record.photo.read_bytes())
            yield "copy: of a demo display", data, rng.choice(list(VARIANTS.values()))(display)
            ground = max(display.getcolors(1 << 20))[1]
            ImageDraw.Draw(display).ellipse(record.objects[-1].box, ground)
            yield "different: a demo target removed", data, saved(display, "PNG")


def among_distinct_photos() -> None:
    files = {content_hash(file.read_bytes()): file for file in sorted(DATA.glob("VOC*/JPEGImages/*.jpg"))}
    appearances = {key: appearance_of(decode(file.read_bytes(), SIDE)) for key, file in files.items()}
    index, keys = AppearanceIndex(appearances.values()), list(files)
    groups = group_copies(appearances, lambda key: files[key].read_bytes())
    print(f"Among {len(files):,} photos, alike by the hash:")
    for place, key in enumerate(keys):
        for other in (keys[at] for at in index.near(appearances[key]) if at < place):
            print(" ", files[other].stem, files[key].stem, "copies" if groups[key] == groups[other] else "different")

    # Each band is that of a real photo, so that buckets fill as unevenly as they would.
    rng, real = random.Random(0), list(appearances.values())
    many = {str(key): "".join(rng.choice(real)[at : at + 4] for at in range(0, 128, 4)) for key in range(100_000)}
    start = time.process_time()
    group_copies(many, lambda key: b"")
    print(f"Searching 100,000 hashes for copies: {time.process_time() - start:.0f} s of CPU")


if __name__ == "__main__":
    main()
