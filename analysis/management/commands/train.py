from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from analysis.management.scores_command import ScoresCommand
from analysis.training import train_predictor
from annotation.studies import find_study
from howhard import storage
from howhard.files.atomic import check_writable, replacing
from howhard.filters import figure, percent
from howhard.progress import terminal_progress
from predictor.recipe import DEFAULT_BACKBONE, DEVICES, SUGGESTED_BACKBONES


class Command(ScoresCommand):
    help = "Fit a predictor to a study's active scores, test it on held-out photos, and store it."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--out", type=Path, metavar="FILE", help="also write the model here, for `predict --model`")
        backbones = f"{', '.join(SUGGESTED_BACKBONES)}, another DINOv2 or timm model, or a folder"
        parser.add_argument("--backbone", default=DEFAULT_BACKBONE, help=f"{backbones} (default: %(default)s)")
        parser.add_argument("--device", choices=DEVICES, default="auto", help="auto is CUDA where there is one")
        parser.add_argument("--seed", type=int, default=0, help="of the 50/25/25 split")

    def handle(self, *args: Any, study: str, out: Path | None, backbone: str, device: str, seed: int, **_: Any) -> None:
        if out:
            check_writable(out)
        self.warn_if_out_of_date(found := find_study(study))
        with terminal_progress() as progress:
            stored = train_predictor(found, backbone, device, seed, progress)
        card = stored.card
        self.stdout.write(
            f"Stored model {stored.pk}: {stored.backbone} features and nu-SVR, from {card['scores']}.\n"
            + "Photos: {train:,} to train, {validation:,} to validate, {test:,} to test.\n".format(**card["photos"])
            + f"Validation tau {figure(card['validation_tau'])} "
            f"({percent(card['validation_pairs'])} of pairs in order) "
            f"at C = {card['C']:g}.\n"
            f"Test tau {figure(card['test_tau'])} ({percent(card['test_pairs'])} of pairs in order), "
            f"test MSE {figure(card['test_mse'])} "
            f"(always predicting the mean: {figure(card['test_mse_of_the_mean'])})."
        )
        if out:
            with replacing(out) as stream:
                stream.write(storage.read(stored.file_name))
            self.stdout.write(f"Wrote {out}.")
