from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.datasets.results.records import NAMEABLE, UNITS
from annotation.importing.result_files import import_result_files
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Read response times from jsPsych, PsychoPy, Gorilla, OpenSesame, lab.js, E-Prime or a spreadsheet."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("paths", metavar="PATH", type=Path, nargs="+", help="files, folders or zips")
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
        parser.add_argument("--by-file", action="store_true", help="each file is one person, whatever its ids say")
        parser.add_argument(
            "--only", metavar="COLUMN=VALUE", action="append", default=[], help="take only such rows; may be repeated"
        )
        parser.add_argument("--keep-practice", action="store_true", help="take rows that look like practice too")
        parser.add_argument("--encoding", default="", help="of the files, such as cp1250, where it is guessed wrongly")
        for column, meaning in NAMEABLE.items():
            parser.add_argument(f"--{column.replace('_', '-')}-column", metavar="HEADER", help=meaning)

    def handle(self, *args: Any, study: str, paths: list[Path], **options: Any) -> None:
        summary = import_result_files(study, paths, options)
        for warning in summary.warnings:
            self.warn(warning)
        self.stdout.write("\n".join(summary.lines))
        if summary.source:
            self.stdout.write(f"`howhard undo_import {study} {summary.source.pk}` takes this import back.")
