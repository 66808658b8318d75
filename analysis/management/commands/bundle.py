import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from analysis.management.scores_command import ScoresCommand
from analysis.scores.score_sets import current_score_set
from annotation.studies.lookup import find_study
from howhard.errors import HowhardError
from howhard.progress import terminal_progress
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.commands.predicting import add_device, add_quality
from predictor.weights import backbone_files, pin


class Command(ScoresCommand):
    help = "Build a model as the bundled one is built, from a study's scores and boxes, and print its card."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, metavar="FILE", required=True, help="where to write the model")
        parser.add_argument("--backbone", default=DEFAULT_BACKBONE, help="a DINOv2 model (default: %(default)s)")
        parser.add_argument("--folds", type=int, default=10, help="of the cross-validation (default: %(default)s)")
        parser.add_argument("--credit", default="", help="who took, labelled and scored the photos, for the card")
        parser.add_argument("--unscored", metavar="STUDY", help="further photos with boxes, for the quality fast")
        add_quality(parser)
        add_device(parser)

    def handle(self, *args: Any, study: str, out: Path, folds: int, **options: Any) -> None:
        from analysis.predictors.bundling import bundle_data
        from predictor.bundling.building import build

        if not 2 <= folds <= 20:
            raise HowhardError("--folds must be from 2 to 20")
        if options["unscored"] and options["quality"] != "fast":
            raise HowhardError("only --quality fast learns from --unscored photos")
        self.check_destination(out, backbone_files(options["backbone"]))
        unscored = find_study(options["unscored"]) if options["unscored"] else None
        data, score_set = bundle_data(found := find_study(study), unscored), current_score_set(found)
        origin = {"scores": options["credit"] or str(score_set), "simulated": score_set.simulated}
        spec, cache = pin(BackboneSpec(options["backbone"])), settings.FEATURE_CACHE_DIR
        with terminal_progress() as progress:
            model = build(data, options["quality"], spec, cache, origin, folds, options["device"], progress)
        model.save(out)
        self.stdout.write(json.dumps(model.card, indent=2))
