"""The `predict` command."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines
from howhard.progress import terminal_progress
from predictor.backbone_spec import DEVICES, QUALITIES
from predictor.inference import CANNOT_TELL, DETAILS, Prediction, predict_each, unfamiliar_warning
from predictor.inputs import NamedPhoto, name_photos
from predictor.model import Model

HELP = "Predict how hard photos are to search, and write CSV (image,score) to standard output. Higher is harder."
SIMULATED = "This model learned from simulated annotators, not from people."


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", choices=DEVICES, default="auto", help="auto is CUDA where there is one")


def add_quality(parser: ArgumentParser) -> None:
    about = "which bundled model: fast is several times as quick, and a little less accurate"
    parser.add_argument("--quality", choices=QUALITIES, default="default", help=about)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", type=Path, help="photos, or folders of them")
    parser.add_argument("--model", type=Path, metavar="FILE", help="from `train --out` (default: the bundled one)")
    add_quality(parser)
    about = "add the percentile, a 90%% interval as low,high, unfamiliar (1: do not trust it) and estimated reasons"
    parser.add_argument("--details", action="store_true", help=about)
    add_device(parser)


def lines(arguments: Mapping[str, Any], warn: Callable[[str], None]) -> Iterator[str]:
    """The CSV, a line at a time."""
    model = Model.load(arguments["model"], arguments["quality"])
    if model.card["simulated"]:
        warn(SIMULATED)
    if arguments["details"] and not model.familiarity:
        warn(CANNOT_TELL)
    columns = ["image", "score", *(DETAILS if arguments["details"] else ())]
    scored = _scored(name_photos(arguments["paths"], warn), model, arguments["device"], warn)
    rows = ([_rounded(cell) for cell in each.cells[: len(columns)]] for each in scored)
    if (first := next(rows, None)) is None:  # before the header, so that a failure leaves no output
        raise HowhardError("none of the photos could be read")
    return csv_lines(columns, chain([first], rows))


def _rounded(cell: object) -> object:
    return round(cell, 4) if isinstance(cell, float) else cell


def _scored(
    photos: Sequence[NamedPhoto], model: Model, device: str, warn: Callable[[str], None]
) -> Iterator[Prediction]:
    marks = []
    with terminal_progress(beside_output=True) as progress:
        for done, prediction in enumerate(predict_each(photos, model, device), 1):
            progress("Predicting", done, len(photos))
            if prediction.problem:
                warn(f"{prediction.problem}; passed over")
            else:
                marks.append(prediction.unfamiliar)
                yield prediction
    if warning := unfamiliar_warning(marks):
        warn(warning)
