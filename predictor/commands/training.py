"""What the `train` commands take and say, wherever their photos come from."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from howhard.errors import HowhardError
from howhard.files.photos import find_photos
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.commands.predicting import add_device
from predictor.commands.scored_folder import read_unscored_folder
from predictor.model import BUNDLED
from predictor.recipes import DEFAULT_RECIPE, RECIPES
from predictor.weights import backbone_files


def add_arguments(parser: ArgumentParser, needs_out: bool = False) -> None:
    recipes = "; ".join(f"{name}: {recipe.label}" for name, recipe in RECIPES.items()).replace("%", "%%")
    backbones = f"{', '.join(SUGGESTED_BACKBONES)}, another model's name, or a folder"
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE", required=needs_out, help="write the model here, for `predict --model`")
    add("--recipe", choices=list(RECIPES), default=DEFAULT_RECIPE, help=recipes)
    add("--backbone", action="append", help=f"{backbones}; repeat it to join two (default: the recipe's own)")
    add("--from-scratch", action="store_true", help="do not start from the bundled model")
    add("--unscored", action="append", type=Path, metavar="FOLDER", help="further photos to fine-tune on; repeatable")
    add("--set", action="append", type=_option, metavar="NAME=VALUE", help="an option of the recipe, such as epochs=5")
    add_device(parser)
    add("--seed", type=int, default=0, help="of the 50/25/25 split, and of the recipe")


def choices(arguments: Mapping[str, Any], warn: Callable[[str], None]) -> dict[str, Any]:
    """The keywords for `predictor.training.train`."""
    options = dict(arguments.get("set") or ())
    if arguments.get("from_scratch") and arguments["recipe"] != "paper":  # which always does
        options["from_scratch"] = True
    if (folders := arguments.get("unscored") or ()) and arguments["recipe"] != "finetuned":
        raise HowhardError("only --recipe finetuned learns from --unscored photos")
    return {
        "recipe": arguments["recipe"],
        "backbones": arguments.get("backbone") or [],
        "options": options,
        "device": arguments["device"],
        "seed": arguments["seed"],
        "unscored": [photo for folder in folders for photo in read_unscored_folder(folder, warn)],
    }


def inputs(arguments: Mapping[str, Any]) -> list[Path]:
    """The files that any training may read, besides its photos and scores."""
    teachers = [str(value) for name, value in arguments.get("set") or () if name == "teacher"]
    weights = [file for name in (*(arguments.get("backbone") or ()), *teachers) for file in backbone_files(name)]
    return [BUNDLED, *weights, *(file for folder in arguments.get("unscored") or () for file in find_photos(folder))]


def summary(card: Mapping[str, Any]) -> str:
    def shown(name: str, style: str = ".3f") -> str:
        return "-" if card[name] is None else format(card[name], style)

    interval = "95% interval {:.3f} to {:.3f}; ".format(*card["test_interval"]) if card["test_interval"] else ""
    return "\n".join(
        [
            f"Recipe {card['recipe']}: {card['backbone']}, {card['regressor']}, from {card['scores']}.",
            "Photos: {train:,} to train, {validation:,} to validate, {test:,} to test.".format(**card["photos"]),
            *_about_unscored(card.get("teacher") or {}),
            f"Validation tau {shown('validation_tau')} ({shown('validation_pairs', '.0%')} of pairs in order).",
            f"Test tau {shown('test_tau')} ({interval}{shown('test_pairs', '.0%')} of pairs in order), "
            f"test MSE {shown('test_mse')} (always predicting the mean: {shown('test_mse_of_the_mean')}).",
            f"The 90% intervals hold {shown('test_coverage', '.0%')} of the test photos' scores.",
        ]
    )


def _about_unscored(teacher: Mapping[str, Any]) -> list[str]:
    used, left_out = (teacher.get(name) for name in ("unscored_photos", "unscored_left_out"))
    if not (used or left_out):
        return []
    others = f"; {left_out:,} more were repeats, or like a held-out photo, and were left out" if left_out else ""
    return [f"It also learned from {used:,} unscored photos, labelled by its teacher{others}."]


def _option(text: str) -> tuple[str, Any]:
    """A value is a number, true, false or a list where it reads as one, and otherwise text."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not (name and equals and value):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    name = name.replace("-", "_")
    for read in (int, float, lambda text: json.loads(text.lower())):
        try:
            return name, read(value)
        except ValueError:
            continue
    return name, value
