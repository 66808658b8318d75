from dataclasses import fields
from typing import Any

from django.core.management.base import CommandParser

from analysis.findings import warm_up
from analysis.score_sets import score_study
from analysis.stats.paper_method import PaperSettings
from analysis.stats.scoring import DEFAULT_METHOD, METHODS
from annotation.studies import find_study
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Clean and normalise the trusted people's times, and store one score an image as a new score set."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
        for setting in fields(PaperSettings):
            flag, about = f"--{setting.name.replace('_', '-')}", setting.metadata["help"]
            parser.add_argument(flag, type=type(setting.default), help=f"{about} (default: {setting.default})")

    def handle(self, *args: Any, method: str, **options: Any) -> None:
        study = find_study(options["study"])
        given = {field.name: options[field.name] for field in fields(PaperSettings) if options[field.name] is not None}
        score_set = score_study(study, method, **given)
        self.stdout.write(
            "Scored {images:,} images from {responses:,} responses of {annotators:,} annotators".format(
                **score_set.counts
            )
            + f" as {score_set}.\nRemoved:"
        )
        for removal in score_set.removed:
            self.stdout.write(f"{removal['responses']:>9,}  {removal['description']}")
        if (active := study.score_sets.active()) != score_set:
            self.warn(f"Reports, exports and training still use {active}; the Scores page can change that.")
        warm_up(study)
