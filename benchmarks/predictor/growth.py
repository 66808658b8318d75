"""Memory and time at 10,000 and at 100,000 photos: `python -m benchmarks.predictor.growth`.

Prediction goes through the whole command, with a miniature DINOv2 on small files, so that it ends in minutes. Training
is the ridge on random features of the default's width.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from predictor.training import train
from tests.support.cluttered import cluttered_photos
from tests.support.tiny_network import write_dinov2

COUNTS = (10_000, 100_000)
FIT = """
import sys, numpy as np
from predictor.one_pass.ridge import Ridge
rng, features = np.random.default_rng(0), np.empty((int(sys.argv[1]), 3072), "f2")
for start in range(0, len(features), 1000):
    features[start : start + 1000] = rng.random((1000, 3072), "f4")
Ridge(features).fit(rng.normal(size=len(features)))
"""
# A child's peak starts from its parent's memory, so a small process stands between.
WATCH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def measure(what: str, *arguments: object) -> None:
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", WATCH, sys.executable, *map(str, arguments)], text=True)
    print(f"{what}: {time.perf_counter() - start:.0f} s, {peak.strip()} MB at most", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, photos = Path(name), cluttered_photos(20)
        trained = train(photos, folder, backbones=[write_dinov2(folder / "backbone")], options={"size": 64})
        trained.model.save(folder / "model")
        for count in COUNTS:
            for thousand in range(count // 1000):
                (place := folder / str(count) / str(thousand)).mkdir(parents=True)
                (place / "0.png").write_bytes(photos[0].source())
                for number in range(1, 1000):
                    os.link(place / "0.png", place / f"{number}.png")
            measure(f"predict, {count:,} files", "-m", "howhard", "predict", place.parent, "--model", folder / "model")
    for count in COUNTS:
        measure(f"ridge, {count:,} photos", "-c", FIT, count)


if __name__ == "__main__":
    main()
