from typing import Any

from django.core.management.base import CommandParser

from analysis.scores.adaptive_collection import extend
from annotation.models import Standing
from annotation.simulation.crowd import GUESSERS, simulate
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand
from howhard.errors import HowhardError
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Send simulated annotators through a study. It is then marked as simulated for good, and closed to people."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--annotators", type=int, metavar="N", help="default: as many as fill the study")
        parser.add_argument("--seed", type=int, default=0, metavar="S")
        parser.add_argument("--guessers", type=float, default=GUESSERS, metavar="SHARE", help="default: %(default)s")

    def handle(self, *args: Any, study: str, annotators: int | None, seed: int, guessers: float, **_: Any) -> None:
        if annotators is not None and annotators < 1:
            raise HowhardError(f"--annotators must be 1 or more; got {annotators}")
        if not 0 <= guessers <= 1:
            raise HowhardError(f"--guessers must be from 0 to 1; got {guessers}")
        with terminal_progress() as progress:
            found = find_study(study)
            standings = simulate(found, annotators, seed, guessers, progress, after_each=lambda: extend(found))
        counts = ", ".join(f"{standings[standing]:,} {standing}" for standing in Standing.values)
        self.stdout.write(f"{standings.total():,} simulated annotators took part: {counts}.")
