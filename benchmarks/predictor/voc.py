"""The public photos and scores that the predictor's benchmarks use."""

import csv
from pathlib import Path
from typing import Any

from howhard.files.photos import content_hash
from predictor.learning import ScoredPhoto

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def photo_files() -> list[Path]:
    return sorted((DATA / "VOC2012" / "JPEGImages").iterdir())


def scored_photos() -> list[ScoredPhoto]:
    scores = dict(csv.reader((DATA / "VSD_dataset.csv").read_text().splitlines()))
    return [
        ScoredPhoto(file.stem, content_hash(file.read_bytes()), file.read_bytes, float(scores[file.stem]))
        for file in photo_files()
    ]


def with_interval(figures: dict[str, Any], name: str) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(figures[name], *figures["interval"])


def files_of_2007() -> list[Path]:
    return sorted((DATA / "VOC2007" / "JPEGImages").iterdir())
