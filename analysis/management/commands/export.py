from typing import Any

from django.core.management.base import CommandParser

from analysis.exports import KINDS, export_lines
from annotation.studies import find_study
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Write a study's responses, or its active scores, to standard output as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("kind", choices=KINDS)
        parser.add_argument(
            "--identify", action="store_true", help="add Prolific's or SONA's ids beside the pseudonyms"
        )

    def handle(self, *args: Any, study: str, kind: str, identify: bool, **options: Any) -> None:
        for line in export_lines(find_study(study), kind, identify):
            self.stdout.write(line, ending="")
