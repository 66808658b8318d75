from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.datasets.response_table import UNITS, read_responses
from annotation.importing.responses import import_responses
from howhard.command import StudyCommand

COLUMNS = {
    "annotator": "who answered",
    "image": "the image's id or file name",
    "rt": "the response time",
    "correct": "whether the answer was right",
    "true_answer": "whether the true answer was Yes",
    "position": "the trial's number",
    "sitting": "the sitting",
}


class Command(StudyCommand):
    help = "Read response times collected elsewhere: a CSV file from jsPsych, PsychoPy or a spreadsheet."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--unit", choices=UNITS, help="of the times, where the file does not state it")
        parser.add_argument("--gate", action="store_true", help="hold these people to the study's accuracy gate")
        parser.add_argument("--annotator", metavar="NAME", help="the one person of a file that has no column for it")
        for column, meaning in COLUMNS.items():
            parser.add_argument(f"--{column.replace('_', '-')}-column", metavar="HEADER", help=meaning)

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        named = {column: header for column in COLUMNS if (header := options[f"{column}_column"])}
        table = read_responses(file, named, options["unit"], options["annotator"])
        summary = import_responses(study, table, options["gate"])
        for warning in summary.warnings:
            self.warn(warning)
        self.stdout.write("\n".join(summary.lines))
