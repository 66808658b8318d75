from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.keeping.importing import import_study
from howhard.command import DatabaseCommand
from howhard.progress import terminal_progress


class Command(DatabaseCommand):
    help = "Take in a study that `howhard export STUDY whole` wrote. It never changes a study that is here."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("study", metavar="STUDY", nargs="?", default="", help="a short name in place of its own")

    def handle(self, *args: Any, file: Path, study: str, **options: Any) -> None:
        with terminal_progress() as progress:
            made = import_study(file, study, progress=progress)
        self.stdout.write(
            f"Imported {made.slug} (images: {made.images.count():,}, people: {made.enrolments.count():,})."
        )
        if made.is_replica:
            self.warn("It is a record: it cannot be launched, and its people are paid only where it came from.")
