from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.scores_command import ScoresCommand
from analysis.predictors.active_model import active_beside
from analysis.predictors.head_to_head import HeadToHead
from analysis.predictors.training import train_predictor
from analysis.predictors.verdicts import verdict_of
from annotation.studies.lookup import find_study
from howhard import storage
from howhard.files.atomic import replacing
from howhard.progress import terminal_progress
from predictor.commands import training
from predictor.verdict import conclusions


class Command(ScoresCommand):
    help = "Fit a predictor to a study's active scores, test it on held-out photos, and store it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        training.add_arguments(parser)

    def handle(self, *args: Any, study: str, out: Path | None, **options: Any) -> None:
        if out:
            self.check_destination(out, training.inputs(options))
        self.warn_if_out_of_date(found := find_study(study))
        choices, to_beat = training.choices(options, self.warn), training.models_to_beat(options)
        with terminal_progress() as progress:
            stored = train_predictor(found, progress=progress, **choices)
        self.stdout.write(f"Stored model {stored.pk}.\n{training.summary(stored.card)}")
        if out:
            with replacing(out) as stream:
                stream.write(storage.read(stored.file_name))
            self.stdout.write(f"Wrote {out}.")
        with terminal_progress() as progress:
            head_to_head = HeadToHead(found, choices["device"], progress)
            head_to_head.test_both_ways(stored, active := active_beside(found))
            verdict = verdict_of(stored, active, head_to_head.of_files(stored, to_beat))
        self.stdout.write("\n".join(conclusions(stored.card, verdict)))
