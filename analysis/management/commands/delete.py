from typing import Any

from django.core.management.base import CommandParser

from analysis.keeping.deleting import begin_deleting, finish_deleting, holding, warnings_about
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.errors import HowhardError
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = (
        "Delete a study for good, with its answers and pay records, and the people, photos, models and caches that "
        "nothing else uses. Without --yes it only warns of money owed, people at work and a study live on Prolific."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--yes", action="store_true", help="delete it, whatever the warnings")

    def handle(self, *args: Any, study: str, yes: bool, **options: Any) -> None:
        for warning in warnings_about(found := find_study(study)):
            self.warn(warning)
        if not yes:
            raise HowhardError(f"nothing was deleted; to delete {study} for good, add --yes")
        begin_deleting(found)
        with holding(found), terminal_progress() as progress:
            if not finish_deleting(found, progress):
                self.warn("The database is in use. `howhard serve` clears its file of the old bytes once it is quiet.")
        self.stdout.write(f"Deleted {study}. Backups and exports that were made earlier still hold it.")
