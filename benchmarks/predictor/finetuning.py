"""A fine-tuned CNN beside the same network frozen, on VOC 2012: `python -m benchmarks.predictor.finetuning`.

The photos are split as `train` splits them, and those of VOC 2007 are the unscored ones.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.predictor.voc import DATA, scored_photos, with_interval
from predictor.commands.scored_folder import read_unscored_folder
from predictor.copies import one_of_each_cluster, recognised
from predictor.finetuning.learner import learn
from predictor.finetuning.settings import Settings
from predictor.learning import TrainingData
from predictor.metrics import kendall_tau, rank_agreement, tau_gain
from predictor.splits import split_by_key
from predictor.training import raw_scores


def compare(cache: Path, options: dict[str, int], device: str) -> None:
    photos = recognised(scored_photos(), cache)
    train, validation, test = ([photos[at] for at in part] for part in split_by_key([each.cluster for each in photos]))
    steps: list[float] = []

    def progress(step: str, done: int, total: int) -> None:
        if step.startswith("Epoch"):
            steps.append(time.perf_counter())

    unscored = read_unscored_folder(DATA / "VOC2007" / "JPEGImages", print)
    data = TrainingData(train, validation, cache, (), options, device, 0, progress, unscored=unscored).holding_out(test)
    frozen = options | {"epochs": 0}
    variants = {
        "fine-tuned, with the teacher": data,
        "frozen, on people's scores": replace(data, options=frozen | {"teacher_share": 0}, unscored=()),
        "frozen, with the teacher": replace(data, options=frozen),
    }
    test = [test[at] for at in one_of_each_cluster(test)]
    truth, tuned = [photo.score for photo in test], None
    print("| | validation tau | test tau | the fine-tuned network is ahead by |\n|---|---|---|---|")
    for name, given in variants.items():
        raw = raw_scores(fit := learn(given), test, device, progress)
        gain = "" if tuned is None else with_interval(tau_gain(tuned, raw, truth), "gain")
        validated = kendall_tau(fit.validation_raw, [photo.score for photo in validation])
        print(f"| {name} | {validated:.3f} | {with_interval(rank_agreement(raw, truth), 'tau')} | {gain} |", flush=True)
        tuned = raw if tuned is None else tuned
    if len(steps) > 1:
        print(f"\nIt learned from {Settings.batch_size * (len(steps) - 1) / np.ptp(steps):.0f} photos a second.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=Settings.size)
    parser.add_argument("--epochs", type=int, default=Settings.epochs)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--cache", type=Path, help="keeps features and checkpoints, so that a stopped run resumes")
    given = parser.parse_args()
    with TemporaryDirectory() as temporary:
        compare(given.cache or Path(temporary), {"size": given.size, "epochs": given.epochs}, given.device)


if __name__ == "__main__":
    main()
