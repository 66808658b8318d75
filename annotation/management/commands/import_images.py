from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.collecting.lifecycle import change_state, launch_problem
from annotation.datasets.reading import read_dataset
from annotation.importing.images import import_images
from annotation.models import Study
from annotation.studies import check_slug, find_or_create_study
from howhard.command import StudyCommand
from howhard.progress import terminal_progress


class Command(StudyCommand):
    help = "Read a PASCAL VOC data set into a study, which is made if it is new, and make its questions."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", metavar="PATH", type=Path, help="the data set's folder")
        parser.add_argument("--draft", action="store_true", help="keep a new study closed until you launch it")

    def handle(self, *args: Any, path: Path, draft: bool, **options: Any) -> None:
        check_slug(options["study"])
        with terminal_progress() as progress:
            dataset = read_dataset(path, progress)
            study = find_or_create_study(options["study"])
            could_not_open = launch_problem(study) is not None
            summary = import_images(study, dataset, progress)
        for warning in summary.warnings:
            self.warn(warning)
        self.stdout.write("\n".join(summary.lines))

        study.refresh_from_db()
        # A study with an owner was made in the browser, and is launched there.
        if study.state == Study.State.DRAFT and study.owner is None and could_not_open and not draft:
            if problem := launch_problem(study):
                self.stdout.write(f"Not open to annotators: {problem}.")
            else:
                change_state(study, Study.State.OPEN)
        if study.state == Study.State.OPEN:
            self.stdout.write(f"Open to annotators at {study.participant_path} while `howhard serve` runs.")
