from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from howhard.command import HowhardCommand
from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines
from howhard.progress import terminal_progress
from predictor.inference import NamedPhoto, name_photos, predict_each
from predictor.model import Model
from predictor.recipe import DEVICES


class Command(HowhardCommand):
    help = "Predict how hard photos are to search, and write CSV (image,score) to standard output. Higher is harder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH", type=Path, help="photos, or folders of them")
        parser.add_argument("--model", type=Path, metavar="FILE", help="from `train --out` (default: the bundled one)")
        parser.add_argument("--device", choices=DEVICES, default="auto", help="auto is CUDA where there is one")

    def handle(self, *args: Any, paths: list[Path], device: str, **options: Any) -> None:
        model = Model.load(options["model"])
        if model.card["simulated"]:
            self.warn("This model learned from simulated annotators, not from people.")
        rows = self.scored(name_photos(paths), model, device)
        if (first := next(rows, None)) is None:  # before the header, so that a failure leaves no output
            raise HowhardError("none of the photos could be read")
        for line in csv_lines(["image", "score"], chain([first], rows)):
            self.stdout.write(line, ending="")

    def scored(self, photos: list[NamedPhoto], model: Model, device: str) -> Iterator[tuple[str, float]]:
        with terminal_progress(beside_output=True) as progress:
            for done, (image, score, problem) in enumerate(predict_each(photos, model, device), 1):
                progress("Predicting", done, len(photos))
                if score is None:
                    self.warn(f"{problem}; passed over")
                else:
                    yield image, round(score, 4)
