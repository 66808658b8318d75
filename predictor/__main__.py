"""Train and use howhard's predictors with no Django and no database, as on a GPU machine."""

import sys
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from howhard.errors import HowhardError
from howhard.files.destinations import check_destination
from howhard.files.photos import find_photos
from howhard.locations import data_dir, own_paths
from howhard.progress import terminal_progress
from howhard.terminal import as_a_command
from predictor.commands import predicting, training

TRAIN_HELP = "Fit a predictor to a folder of photos and a table of their scores, and test it on held-out photos."


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise HowhardError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser(prog="python -m predictor", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    of_train = commands.add_parser("train", help=TRAIN_HELP, description=TRAIN_HELP)
    of_train.add_argument("photos", metavar="PHOTOS", type=Path, help="a folder")
    of_train.add_argument("scores", metavar="SCORES.csv", type=Path, help="the columns image and score")
    training.add_arguments(of_train, needs_out=True)
    of_train.add_argument(
        "--cache", type=Path, metavar="FOLDER", help="for features and checkpoints (default: in the data folder)"
    )
    predicting.add_arguments(commands.add_parser("predict", help=predicting.HELP, description=predicting.HELP))
    with as_a_command():
        arguments = vars(parser.parse_args(argv))
        if arguments["command"] == "train":
            _train(arguments)
        else:
            sys.stdout.writelines(predicting.lines(arguments, _warn))


def _train(arguments: Mapping[str, Any]) -> None:
    from predictor.commands.scored_folder import read_scored_folder
    from predictor.rivals import verdict_on
    from predictor.training import train
    from predictor.verdict import conclusions

    cache = arguments["cache"] or data_dir() / "features"
    read = [arguments["scores"], *find_photos(arguments["photos"]), *cache.glob("*.sqlite3*")]
    check_destination(out := arguments["out"], [*read, *training.inputs(arguments), *own_paths(data_dir())])
    choices, to_beat = training.choices(arguments, _warn), training.models_to_beat(arguments)
    photos, origin = read_scored_folder(arguments["photos"], arguments["scores"], _warn)
    with terminal_progress() as progress:
        trained = train(photos, cache, origin=origin, progress=progress, **choices)
    trained.model.save(out)
    print(f"{training.summary(trained.model.card)}\nWrote {out}.")
    with terminal_progress() as progress:
        verdict = verdict_on(trained, to_beat, cache, choices["device"], progress)
    print(*conclusions(trained.model.card, verdict), sep="\n")


def _warn(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    main()
