"""DETR by people's scores, by predicted ones and by random ones: `python -m benchmarks.evaluation.thirds FOLDER`.

FOLDER is what `benchmarks.evaluation.detr` has filled.
"""

import sys
from pathlib import Path

import numpy as np

import howhard
from analysis.evaluation.collection import read_collection
from analysis.evaluation.grading.aligning import align
from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.reading import read_output
from analysis.stats.average_precision import Curves
from analysis.stats.box_matching import match_boxes

SHUFFLES = 1000


def random_thirds(labels: Path, predictions: Path) -> np.ndarray:
    """The AP of each third of each shuffle."""
    truth = Truth(read_collection(labels))
    detections = align(read_output(predictions, truth.is_image, truth.is_class), truth).table
    images, random = np.arange(len(truth.records)), np.random.default_rng(0)
    curves = Curves(truth.objects, match_boxes(truth.objects, detections), images)
    thirds = np.column_stack([random.permutation(images) % 3 for _ in range(SHUFFLES)])
    by_class = [curves.average_precisions((thirds == at).astype(float), len(truth.classes))[0] for at in range(3)]
    return np.nanmean(by_class, axis=1)


def main() -> None:
    folder = Path(sys.argv[1])
    tables = sorted(folder.glob("detr-*.csv"), reverse=True)
    for table in tables:
        thirds = random_thirds(folder / "voc", table)
        spread, falls = (np.quantile(each, [0.025, 0.975]).round(3) for each in (thirds, thirds[0] - thirds[2]))
        print(f"{table.name}: 95% of random thirds have an AP in {spread}, and a fall in {falls}")
    if not (predicted := folder / "predicted.csv").exists():
        howhard.predict(folder / "voc" / "JPEGImages", folder / "unseen.model", details=True).to_csv(
            predicted, index=False
        )
    for scores in (folder / "scores.csv", predicted):
        result = howhard.evaluate(folder / "voc", tables, scores=scores)
        print("", result, *result.data["warnings"], *result.data["notes"], sep="\n", flush=True)


if __name__ == "__main__":
    main()
