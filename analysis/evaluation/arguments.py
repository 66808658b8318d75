"""What the commands that read a folder with no database have in common."""

import os
from argparse import ArgumentParser
from pathlib import Path

from analysis.evaluation.collection import PathLike
from analysis.evaluation.levels import DEFAULT_LEVELS
from annotation.datasets.reading import READERS
from howhard.errors import HowhardError
from howhard.locations import data_dir, own_paths
from predictor.commands.predicting import add_device, add_quality

SHARED = ("format", "images", "encoding", "scores", "model", "quality", "device")
"""The names of what `add_shared` adds, which the Python functions take too."""


def add_path(parser: ArgumentParser) -> None:
    about = "a folder of photos, or a data set as `import_images` reads it"
    parser.add_argument("path", metavar="PATH", type=Path, help=about)


def add_shared(parser: ArgumentParser) -> None:
    about = "a table of image and score, as `import_scores` reads (default: scores are predicted)"
    parser.add_argument("--scores", metavar="FILE", type=Path, help=about)
    parser.add_argument("--format", choices=READERS, help="which labels to read (default: told from the files)")
    parser.add_argument("--images", metavar="FOLDER", type=Path, help="where the photos are, if not with the labels")
    parser.add_argument("--encoding", metavar="NAME", default="", help="of text files, such as cp1250")
    parser.add_argument("--model", metavar="FILE", type=Path, help="from `train --out` (default: the bundled one)")
    add_quality(parser)
    add_device(parser)


def add_levels(parser: ArgumentParser) -> None:
    about = "how many levels of difficulty, of equal size (default: %(default)s)"
    parser.add_argument("--levels", metavar="N", type=int, default=DEFAULT_LEVELS, help=about)


def path_of(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise HowhardError(
            f"this takes the name of a file or a folder, not a {type(path).__name__}; write a table with "
            'table.to_csv("table.csv"), or records with json.dump, and give that name'
        )
    return Path(path).expanduser()


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else path_of(path)


def inputs(*paths: Path | None) -> tuple[Path, ...]:
    """For `check_destination`: these, and what howhard stores, if it has a data folder."""
    return (*filter(None, paths), *own_paths(data_dir()))
