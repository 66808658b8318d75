from typing import Any

from django.core.management.base import CommandParser

from annotation.collecting.lifecycle import set_archived
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Put a draft or a closed study away on the home page. Nothing is deleted, and it cannot be launched."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--undo", action="store_true", help="bring it back")

    def handle(self, *args: Any, study: str, undo: bool, **options: Any) -> None:
        set_archived(find_study(study), not undo)
        self.stdout.write(f"{study} is {'no longer ' if undo else ''}archived.")
