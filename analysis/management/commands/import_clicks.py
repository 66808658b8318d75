from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.concepts.editing import proposals
from analysis.concepts.logs.importing import import_clicks
from analysis.concepts.logs.options import NAMEABLE, LogOptions
from analysis.concepts.recording import stream_of
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.files.text import printable
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Read a search site's log of clicks and impressions: a table or JSON Lines, with an image and a query a row."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="check the file and summarise; store nothing")
        parser.add_argument("--emulated", action="store_true", help="a program made these clicks; pages will say so")
        parser.add_argument(
            "--separate", action="store_true", help="rows with no time or id are new, though they repeat an earlier log"
        )
        parser.add_argument("--click-events", metavar="A,B", default="", help="the events that count as clicks")
        parser.add_argument("--encoding", metavar="NAME", default="", help="such as cp1250 (default: guessed)")
        columns = parser.add_argument_group("columns", "Where one is not found, or the wrong one. `none` reads none.")
        for column, meaning in NAMEABLE.items():
            columns.add_argument(f"--{column}-column", metavar="HEADER", help=meaning)

    def handle(self, *args: Any, study: str, file: Path, dry_run: bool, **options: Any) -> None:
        with terminal_progress() as progress:
            summary = import_clicks(found := find_study(study), file, LogOptions.of(options), not dry_run, progress)
        for warning in summary.warnings:
            self.warn(warning)
        self.stdout.write("\n".join(summary.lines(not dry_run)))
        if dry_run:
            self.stdout.write("This was a dry run: nothing was stored.")
        elif frequent := proposals(stream_of(found)):
            names = ", ".join(query.text for query in frequent)
            self.stdout.write(printable(f"Frequent queries that the Concepts page proposes: {names}"))
        if summary.source:
            self.stdout.write(f"`howhard undo_import {study} --clicks {summary.source.pk}` takes this import back.")
