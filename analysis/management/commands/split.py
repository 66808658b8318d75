from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.evaluation import arguments
from analysis.evaluation.splitting.layouts import LAYOUTS
from analysis.evaluation.splitting.split import BALANCES, split
from howhard.command import HowhardCommand
from howhard.progress import terminal_progress


class Command(HowhardCommand):
    help = (
        "Sort photos into levels of difficulty, and write CSV (image,score,level) to standard output. With labels, "
        "each level gets an equal share of every class."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_path(parser)
        arguments.add_levels(parser)
        add = parser.add_argument
        add("--balance", choices=BALANCES, default="class", help="none goes by score alone (default: class)")
        add("--subsets", metavar="FOLDER", type=Path, help="also write a data set for each level, into this new folder")
        about = "of the subsets: for Ultralytics, COCO tools or ImageFolder (default: the nearest to the labels' own)"
        add("--layout", choices=LAYOUTS, help=about)
        arguments.add_shared(parser)

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        named = {name: options[name] for name in (*arguments.SHARED, "levels", "balance", "subsets", "layout")}
        with terminal_progress() as progress:
            result = split(path, progress=progress, **named)
        self.stdout.write("".join(result.csv()), ending="")
        self.stderr.write(repr(result), style_func=str)
        for note in result.notes:
            self.warn(note)
