from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.concepts.editing import proposals
from analysis.concepts.importing import import_clicks
from analysis.concepts.recording import stream_of
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.files.text import decoding
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Read a click log: image and query, with a time and an id if there are any, or with a count as in Clickture."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--emulated", action="store_true", help="a program made these clicks; pages will say so")
        parser.add_argument("--encoding", metavar="NAME", default="", help="such as cp1250 (default: guessed)")

    def handle(self, *args: Any, study: str, file: Path, emulated: bool, encoding: str, **options: Any) -> None:
        with terminal_progress() as progress, decoding(encoding) as notes:
            summary = import_clicks(found := find_study(study), file, emulated, progress)
        for note in notes:
            self.warn(note)
        for cause, count in summary.passed_over.items():
            first = summary.first_passed_over[cause]
            self.warn(f"{file}: passed over {count:,} of its rows, the first on line {first.line}: {cause}")
        if summary.unread_columns:
            unread = ", ".join(summary.unread_columns)
            self.warn(f"{file}: did not read the columns {unread}; those read are image, query, count, time and id")
        if summary.recounted:
            self.warn(
                f"{file}: {summary.recounted:,} of its rows are in the study with another count, which stands; "
                "give further clicks a time or an id of their own"
            )
        self.stdout.write(
            f"{summary.clicks:,} {'emulated ' * emulated}clicks in {summary.rows:,} rows: "
            f"{summary.new_rows:,} new, and {summary.rows - summary.new_rows:,} already in the study."
        )
        if frequent := proposals(stream_of(found)):
            names = ", ".join(query.text for query in frequent)
            self.stdout.write(f"Frequent queries that the Concepts page proposes: {names}")
