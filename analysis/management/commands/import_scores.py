from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.reports.warming import warm_up
from analysis.scores.importing import import_scores
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = (
        "Read scores that were measured elsewhere: a CSV or Excel table of image and score, with or without a header."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument(
            "--use", action="store_true", help="make them the active scores, in place of a larger or a chosen set too"
        )
        parser.add_argument("--encoding", default="", help="of the file, such as cp1250, where it is guessed wrongly")

    def handle(self, *args: Any, study: str, file: Path, use: bool, encoding: str, **options: Any) -> None:
        result = import_scores(study, file, use, encoding)
        for warning in result.warnings:
            self.warn(warning)
        score_set = result.score_set
        if result.is_new:
            self.stdout.write(f"Stored {score_set.counts['images']:,} scores as {score_set}.")
        elif use:
            self.stdout.write(f"These scores are {score_set}, which is now the active one.")
        else:
            self.stdout.write(f"Nothing changed: these scores are already {score_set}.")
        if (active := result.active) != score_set:
            self.warn(
                f"Reports, exports and training still use {active}, with {active.counts['images']:,} images; "
                "add --use to put these scores in its place."
            )
        self.stdout.write("\n".join(result.account))
        if result.is_new:
            self.stdout.write(f"`howhard undo_import {study} --scores {score_set.pk}` takes this import back.")
        warm_up(score_set.study)
