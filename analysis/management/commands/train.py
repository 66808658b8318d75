from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.scores_command import ScoresCommand
from analysis.predictors.training import train_predictor
from annotation.studies.lookup import find_study
from howhard import storage
from howhard.files.atomic import replacing
from howhard.progress import terminal_progress
from predictor.commands import training


class Command(ScoresCommand):
    help = "Fit a predictor to a study's active scores, test it on held-out photos, and store it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        training.add_arguments(parser)

    def handle(self, *args: Any, study: str, out: Path | None, **options: Any) -> None:
        if out:
            self.check_destination(out, training.inputs(options))
        self.warn_if_out_of_date(found := find_study(study))
        with terminal_progress() as progress:
            stored = train_predictor(found, progress=progress, **training.choices(options, self.warn))
        self.stdout.write(f"Stored model {stored.pk}.\n{training.summary(stored.card)}")
        if out:
            with replacing(out) as stream:
                stream.write(storage.read(stored.file_name))
            self.stdout.write(f"Wrote {out}.")
