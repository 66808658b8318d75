"""The test tau of `python -m predictor train` on VOC 2012 photos as they are, saved again, and in three brightnesses.

python -m benchmarks.copies.training FOLDER [--photos 400]
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.copies.material import brightened, saved
from benchmarks.predictor.voc import scored_photos
from howhard.files.photos import decode

CASES = {
    "as-they-are": lambda data: [data],
    "saved-again": lambda data: [saved(decode(data))],
    "three-brightnesses": lambda data: [saved(brightened(decode(data), by)) for by in (0.8, 1, 1.2)],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the photos and their features")
    parser.add_argument("--photos", type=int, default=400)
    options = parser.parse_args()
    photos = sorted(scored_photos(), key=lambda photo: photo.content_hash)[: options.photos]
    for case, files_of in CASES.items():
        (folder := options.folder / case).mkdir(parents=True, exist_ok=True)
        rows = ["image,score"]
        for photo in photos:
            for number, data in enumerate(files_of(photo.source())):
                (folder / f"{photo.name}-{number}.jpg").write_bytes(data)
                rows.append(f"{photo.name}-{number},{photo.score}")
        (table := folder / "scores.csv").write_text("\n".join(rows))
        print(case, flush=True)
        places = ["--out", folder / "model.safetensors", "--cache", options.folder / "features"]
        subprocess.run([sys.executable, "-m", "predictor", "train", folder, table, *places], check=True)


if __name__ == "__main__":
    main()
