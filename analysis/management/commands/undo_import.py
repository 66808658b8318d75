from typing import Any

from django.core.management.base import CommandParser

from analysis.concepts.logs.undoing import log_imports_of, undo_clicks
from analysis.scores.importing import undo_scores
from analysis.scores.models import ScoreSet
from annotation.importing.undoing import imports_of, undo_import
from annotation.models import Study
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.files.text import printable
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Take an import of responses, scores or clicks back, whole. With no number, list the study's imports."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        which = parser.add_mutually_exclusive_group()
        which.add_argument("number", metavar="NUMBER", type=int, nargs="?", help="an import of responses")
        which.add_argument("--scores", metavar="NUMBER", type=int, help="an imported score set")
        which.add_argument("--clicks", metavar="NUMBER", type=int, help="an import of clicks")

    def handle(self, *args: Any, study: str, number: int | None, scores: int | None, **options: Any) -> None:
        found = find_study(study)
        if number is not None:
            lines = [undo_import(found, number)]
        elif scores is not None:
            lines = [undo_scores(found, scores)]
        elif options["clicks"] is not None:
            with terminal_progress() as progress:
                lines = [undo_clicks(found, options["clicks"], progress)]
        else:
            lines = _listing(found) or [f"The study {study} has no imports of responses, scores or clicks."]
        self.stdout.write("\n".join(map(printable, lines)))


def _listing(study: Study) -> list[str]:
    return (
        [
            f"{each.pk}: {each.file_name}, {each.at:%Y-%m-%d %H:%M}, {added:,} added, {changed:,} changed"
            for each, added, changed in imports_of(study)
        ]
        + [
            f"--scores {each.pk}: {each.source}, {each.created_at:%Y-%m-%d %H:%M}, {each.counts['images']:,} images"
            for each in study.score_sets.filter(method=ScoreSet.Method.IMPORTED)
        ]
        + [
            f"--clicks {each.pk}: {each.file_name}, {each.at:%Y-%m-%d %H:%M}, "
            f"{each.clicks:,} clicks, {each.impressions:,} impressions"
            for each in log_imports_of(study)
        ]
    )
