from typing import Any

from django.core.management.base import CommandParser

from analysis.collection.choosing import choose_photos
from annotation.studies.budget import about_budget, lift_budget
from annotation.studies.lookup import find_study
from annotation.studies.planning import make_plan, usual_assumptions
from howhard.command import StudyCommand
from howhard.errors import HowhardError
from howhard.progress import terminal_progress
from predictor.backbone_spec import QUALITIES


class Command(StudyCommand):
    help = (
        "Choose N photos that cover the study's collection, and ask people only about those. A later budget keeps what "
        "was chosen or answered, and no answer is lost. `howhard export STUDY budget` lists the photos."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("photos", metavar="N|all", nargs="?", help="all lifts the budget; without it, only print")
        parser.add_argument(
            "--quality", choices=QUALITIES, help="of the bundled model that looks at them (default: as last predicted)"
        )

    def handle(self, *args: Any, photos: str | None, quality: str | None, **options: Any) -> None:
        study = find_study(options["study"])
        if photos == "all":
            lift_budget(study)
        elif photos is not None:
            if not (photos.isdecimal() and len(photos) < 10):
                raise HowhardError(f"the budget is a number of photos, or all, and not {photos!r}")
            with terminal_progress() as progress:
                choose_photos(study, int(photos), quality, progress)
        self.stdout.write("\n".join(about_budget(study)))
        if (study.photo_budget or study.showable_images) and (plan := make_plan(study, usual_assumptions(study))).cost:
            cost = f"{plan.cost:,.0f} {study.currency}".strip()
            self.stdout.write(f"The planner expects {plan.people:,} people and a cost of {cost} for them all.")
