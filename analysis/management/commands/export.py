from typing import Any

from django.core.management.base import CommandParser

from analysis.exports import KINDS, export_lines
from analysis.management.scores_command import ScoresCommand
from annotation.studies import find_study


class Command(ScoresCommand):
    help = "Write a study's responses, or its active scores, to standard output as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument(
            "--identify", action="store_true", help="add Prolific's or SONA's ids beside the pseudonyms"
        )

    def handle(self, *args: Any, study: str, kind: str, identify: bool, **options: Any) -> None:
        found = find_study(study)
        if kind == "scores":
            self.warn_if_out_of_date(found)
        for line in export_lines(found, kind, identify):
            self.stdout.write(line, ending="")
