"""What the `train` commands take and say, wherever their photos come from."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from howhard import __version__
from howhard.errors import HowhardError
from howhard.files.photos import find_photos
from predictor.backbone_spec import SUGGESTED_BACKBONES
from predictor.commands.predicting import add_device
from predictor.commands.scored_folder import read_unscored_folder
from predictor.model import BUNDLED, BUNDLED_FAST, Model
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
    add("--against", action="append", type=Path, metavar="FILE", help="test it beside this model too; repeatable")
    add("--repeat", type=Path, metavar="FILE", help="take the split, recipe, options and seed that this model records")


def choices(arguments: Mapping[str, Any], warn: Callable[[str], None]) -> dict[str, Any]:
    """The keywords for `predictor.training.train`."""
    chosen = _repeated(arguments) if arguments.get("repeat") else _given(arguments)
    if (folders := arguments.get("unscored") or ()) and chosen["recipe"] != "finetuned":
        raise HowhardError("only --recipe finetuned learns from --unscored photos")
    unscored = [photo for folder in folders for photo in read_unscored_folder(folder, warn)]
    return chosen | {"device": arguments["device"], "unscored": unscored}


def models_to_beat(arguments: Mapping[str, Any]) -> dict[str, Model]:
    """Those of `--against`, by their names in a verdict. Read first, so that a wrong file costs no training."""
    models = {file: Model.load(file) for file in arguments.get("against") or ()}
    return {f"{file}{' (simulated annotators)' * model.card['simulated']}": model for file, model in models.items()}


def inputs(arguments: Mapping[str, Any]) -> list[Path]:
    """The files that any training may read, besides its photos and scores."""
    models = [BUNDLED, BUNDLED_FAST, *(arguments.get("against") or ()), *filter(None, [arguments.get("repeat")])]
    teachers = [str(value) for name, value in arguments.get("set") or () if name == "teacher"]
    weights = [file for name in (*(arguments.get("backbone") or ()), *teachers) for file in backbone_files(name)]
    return [*models, *weights, *(file for folder in arguments.get("unscored") or () for file in find_photos(folder))]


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
            *(_about_repeat(card["repeats"]) if "repeats" in card else ()),
        ]
    )


def _about_unscored(teacher: Mapping[str, Any]) -> list[str]:
    used, left_out = (teacher.get(name) for name in ("unscored_photos", "unscored_left_out"))
    if not (used or left_out):
        return []
    others = f"; {left_out:,} more were repeats, or like a held-out photo, and were left out" if left_out else ""
    return [f"It also learned from {used:,} unscored photos, labelled by its teacher{others}."]


def _about_repeat(first: Mapping[str, Any]) -> Iterator[str]:
    scores = "the same scores" if first["same_scores"] else "OTHER SCORES"
    release = f", with howhard {first['release']}" if first["release"] != __version__ else ""
    tau = "undefined" if first["test_tau"] is None else f"{first['test_tau']:.3f}"
    yield f"This run has the recorded split, and {scores}. The recorded test tau is {tau}{release}."
    if first["photos_left_out"]:
        yield f"It left out {first['photos_left_out']:,} scored photos that are not in that split."


def _given(arguments: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(arguments.get("set") or ())
    if arguments.get("from_scratch") and arguments["recipe"] != "paper":  # which always does
        options["from_scratch"] = True
    backbones = arguments.get("backbone") or []
    return {"recipe": arguments["recipe"], "backbones": backbones, "options": options, "seed": arguments["seed"]}


def _repeated(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`--backbone` may still be given, since a folder of weights has another path on another machine."""
    model = Model.load(file := arguments["repeat"])
    if not model.split:
        raise HowhardError(f"{file}: this model records no split; only `train` does that, since howhard 0.2.0")
    if arguments["recipe"] != DEFAULT_RECIPE or any(arguments.get(name) for name in ("set", "from_scratch", "seed")):
        raise HowhardError("--repeat takes --recipe, --set, --from-scratch and --seed from its file; leave them out")
    return {
        "recipe": model.card["recipe"],
        "backbones": arguments.get("backbone") or model.card["run"]["backbones"],
        "options": model.card["run"]["options"],
        "seed": model.card["seed"],
        "repeating": model,
    }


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
