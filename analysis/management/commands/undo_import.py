from typing import Any

from django.core.management.base import CommandParser

from analysis.scores.importing import undo_scores
from analysis.scores.models import ScoreSet
from annotation.importing.undoing import imports_of, undo_import
from annotation.models import Study
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.files.text import printable


class Command(StudyCommand):
    help = "Take an import of responses or scores back, whole. With no number, list the study's imports."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        which = parser.add_mutually_exclusive_group()
        which.add_argument("number", metavar="NUMBER", type=int, nargs="?", help="an import of responses")
        which.add_argument("--scores", metavar="NUMBER", type=int, help="an imported score set")

    def handle(self, *args: Any, study: str, number: int | None, scores: int | None, **options: Any) -> None:
        found = find_study(study)
        if number is not None:
            lines = [undo_import(found, number)]
        elif scores is not None:
            lines = [undo_scores(found, scores)]
        else:
            lines = _listing(found) or [f"The study {study} has no imports of responses or scores."]
        self.stdout.write("\n".join(map(printable, lines)))


def _listing(study: Study) -> list[str]:
    return [
        f"{each.pk}: {each.file_name}, {each.at:%Y-%m-%d %H:%M}, {added:,} added, {changed:,} changed"
        for each, added, changed in imports_of(study)
    ] + [
        f"--scores {each.pk}: {each.source}, {each.created_at:%Y-%m-%d %H:%M}, {each.counts['images']:,} images"
        for each in study.score_sets.filter(method=ScoreSet.Method.IMPORTED)
    ]
