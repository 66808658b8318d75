from typing import Any

from django.core.management.base import CommandParser

from annotation.collecting.lifecycle import change_state
from annotation.collecting.recruiting import participant_link
from annotation.models import Study
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Launch, pause or close a study. A pause lets those at work finish; closing ends everyone's part at once."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("state", choices=[state for state in Study.State.values if state != Study.State.DRAFT])

    def handle(self, *args: Any, study: str, state: str, **options: Any) -> None:
        change_state(found := find_study(study), state)
        self.stdout.write(f"{study} is {state}. Its link is {participant_link(found)}")
