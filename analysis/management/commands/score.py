from typing import Any

from django.core.management.base import CommandParser

from analysis.reports.warming import warm_up
from analysis.reports.wording import count_of
from analysis.scores.forms import ALL_SETTINGS, about
from analysis.scores.score_sets import score_study
from analysis.stats.scoring import DEFAULT_METHOD, METHODS
from annotation.studies.lookup import find_study
from howhard.command import StudyCommand


class Command(StudyCommand):
    help = "Clean and normalise the trusted people's times, and store one score an image as the active score set."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--method", choices=METHODS, help=f"default: {DEFAULT_METHOD}, or paper in a study that replicates it"
        )
        for name, setting in ALL_SETTINGS.items():
            parser.add_argument(
                f"--{name.replace('_', '-')}", type=type(setting.default), help=about(name).replace("%", "%%")
            )

    def handle(self, *args: Any, method: str | None, **options: Any) -> None:
        study = find_study(options["study"])
        given = {name: options[name] for name in ALL_SETTINGS if options[name] is not None}
        score_set = score_study(study, method, **given)
        images, responses, people = (
            count_of(score_set.counts[f"{noun}s"], noun) for noun in ("image", "response", "annotator")
        )
        self.stdout.write(f"Scored {images} from {responses} of {people} as {score_set}.\nRemoved:")
        for removal in score_set.removed:
            self.stdout.write(f"{removal['responses']:>9,}  {removal['description']}")
        warm_up(study)
