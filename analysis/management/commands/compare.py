import json
from typing import Any

from django.core.management.base import CommandParser

from analysis.comparison.showing import as_lines
from analysis.management.scores_command import ScoresCommand
from annotation.studies.lookup import find_study
from howhard.progress import terminal_progress
from predictor.backbone_spec import DEVICES
from predictor.paper_recipe.backbones import DEFAULT_BACKBONES, VGG16
from predictor.paper_recipe.crops import PAPER_SIZE, Crops


class Command(ScoresCommand):
    help = "Test the baselines, the paper's recipe and howhard's models on one split of a study: the paper's Table 4."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--json", action="store_true", help="print every figure, and the split")
        backbones = f"one or two of: a timm model, {VGG16}, a folder (default: {' '.join(DEFAULT_BACKBONES)})"
        add("--backbone", action="extend", nargs="+", metavar="NAME", help=backbones)
        add("--crop-size", type=int, default=PAPER_SIZE, metavar="N", help="in pixels (default: %(default)s)")
        add("--shrink-crops", action="store_true", help="give a crop only its share of N: about a fifth of the work")
        add("--no-pyramid", dest="pyramid", action="store_false", help="leave out the 2x2 and 3x3 crops")
        add("--no-flip", dest="flip", action="store_false", help="leave out the mirror image")
        add("--no-default", dest="default", action="store_false", help="leave out howhard's default model")
        add("--finetune", action="store_true", help="add a CNN fine-tuned end to end (slow without a GPU)")
        add("--device", choices=DEVICES, default="auto", help="auto is CUDA where there is one")
        add("--seed", type=int, default=0, metavar="S", help="of the 50/25/25 split")

    def handle(self, *args: Any, study: str, backbone: list[str] | None, **options: Any) -> None:
        from analysis.comparison.running import compare_predictors  # here, so that --help needs no OpenCV

        crops = Crops(**{name: options[name] for name in ("pyramid", "flip", "crop_size", "shrink_crops")})
        choices = {name: options[name] for name in ("default", "finetune", "device", "seed")}
        self.warn_if_out_of_date(found := find_study(study))
        with terminal_progress() as progress:
            stored = compare_predictors(found, backbone or (), crops, progress=progress, **choices)
        self.stdout.write(
            json.dumps(stored.result, indent=2) if options["json"] else "\n".join(as_lines(stored.result))
        )
