from typing import Any

from django.core.management.base import CommandParser

from analysis.keeping.copying import copy_study
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Make a draft with a study's options, consent text and pay, and with a link and codes of its own."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("new", metavar="NEW", help="the short name of the copy")
        parser.add_argument("--photos", action="store_true", help="with the photos, labels, questions and gold")

    def handle(self, *args: Any, study: str, new: str, photos: bool, **options: Any) -> None:
        source = find_study(study)
        with terminal_progress() as progress:
            copy = copy_study(source, new, new, source.owner_id, photos, progress)
        self.stdout.write(f"{new} is a draft with the set-up of {study} (images: {copy.images.count():,}).")
