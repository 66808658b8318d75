import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.experiments import showing, showing_clicks
from analysis.experiments.coco import as_coco
from analysis.experiments.running import run_experiment
from analysis.management.scores_command import ScoresCommand
from annotation.studies.lookup import find_study
from howhard.files.atomic import replacing
from howhard.files.destinations import check_new
from howhard.progress import terminal_progress
from predictor.commands.predicting import add_device
from predictor.experiments.settings import EXPERIMENTS


class Command(ScoresCommand):
    help = "Put difficulty to work on a study's photos, and store the result for its Experiments page."

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for each in self.kinds.choices.values():
            each.error = parser.error  # type: ignore[method-assign]
        return parser

    def add_arguments(self, parser: CommandParser) -> None:
        self.kinds = parser.add_subparsers(dest="kind", required=True)
        for kind, settings in EXPERIMENTS.items():
            super().add_arguments(own := self.kinds.add_parser(kind, help=settings.about, description=settings.about))
            own.add_argument("--json", action="store_true", help="print every figure")
            own.add_argument("--quick", action="store_true", help="a small run, to try it out")
            add_device(own)
            if kind == "localization":
                own.add_argument("--coco", type=Path, metavar="FILE", help="write the found boxes to this new file")
            for each in fields(settings):
                about = f"{each.metadata['help']} (default: {each.default})"
                flag = f"--{each.name.replace('_', '-')}"
                own.add_argument(flag, type=type(each.default), choices=each.metadata.get("choices"), help=about)

    def handle(self, *args: Any, kind: str, study: str, quick: bool, device: str, **options: Any) -> None:
        if coco := options.get("coco"):
            self.check_destination(coco)
            check_new(coco)  # in `export`, --coco names the user's label file
        chosen = {each.name: options[each.name] for each in fields(EXPERIMENTS[kind]) if options[each.name] is not None}
        self.warn_if_out_of_date(found := find_study(study))
        with terminal_progress() as progress:
            run = run_experiment(found, kind, chosen, quick, device, progress)
        result = json.loads(run.result)
        as_lines = showing_clicks.as_lines if kind == "clicks" else showing.as_lines
        self.stdout.write(json.dumps(result, indent=2) if options["json"] else "\n".join(as_lines(result)).rstrip())
        if coco:
            check_new(coco)  # the run may have taken hours
            with replacing(coco) as stream:
                stream.write(json.dumps(as_coco(run)).encode())
