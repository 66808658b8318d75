from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.evaluation import arguments
from analysis.evaluation.inspecting.inspection import inspect
from howhard.command import HowhardCommand
from howhard.progress import terminal_progress


class Command(HowhardCommand):
    help = (
        "Write one HTML file on a folder or a data set: how hard its photos are and why, by class and by split, and "
        "which are unfamiliar, damaged or near-duplicates."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_path(parser)
        parser.add_argument("--out", metavar="FILE", type=Path, required=True, help="such as report.html")
        arguments.add_shared(parser)

    def handle(self, *args: Any, path: Path, out: Path, **options: Any) -> None:
        with terminal_progress() as progress:
            found = inspect(path, out, progress=progress, **{name: options[name] for name in arguments.SHARED})
        for line in (*found.notes, *found.warnings):
            self.warn(line)
        self.stdout.write(f"{found.summary}\nWrote {out}.")
