from argparse import BooleanOptionalAction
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
        parser.add_argument(
            "--deadline-ms", type=float, metavar="MS", help="the task's deadline, where an empty time is a time-out"
        )
        parser.add_argument(
            "--gate",
            action=BooleanOptionalAction,
            help="hold these people to the study's accuracy gate, or lift it; otherwise earlier decisions stand",
        )
        parser.add_argument("--lab", metavar="NAME", default="", help="other people, whose ids the study may have")
        parser.add_argument("--sitting", metavar="NAME", default="", help="the same people, in a further sitting")
        parser.add_argument("--replace", action="store_true", help="the file corrects responses that the study has")
        parser.add_argument("--annotator", metavar="NAME", help="the one person of a file that has no column for it")
        for column, meaning in COLUMNS.items():
            parser.add_argument(f"--{column.replace('_', '-')}-column", metavar="HEADER", help=meaning)

    def handle(self, *args: Any, study: str, file: Path, **options: Any) -> None:
        named = {column: header for column in COLUMNS if (header := options[f"{column}_column"])}
        table = read_responses(file, named, options["unit"], options["annotator"], options["deadline_ms"])
        summary = import_responses(
            study, table, options["gate"], options["lab"].strip(), options["sitting"].strip(), options["replace"]
        )
        for warning in summary.warnings:
            self.warn(warning)
        self.stdout.write("\n".join(summary.lines))
