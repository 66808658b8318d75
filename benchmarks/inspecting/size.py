"""The report's size, CPU time and peak memory at 1,000 and 10,000 photos: `python -m benchmarks.inspecting.size`.

The photos and labels are VOC 2012's, repeated under new names. The predictions are made up, so that every gallery and
list is as full as it gets: a tenth are damaged, a third unfamiliar, each has copies in the other split, and every
ten have a class of their own.
"""

import time
import tracemalloc
from dataclasses import replace

import numpy as np

from analysis.evaluation.collection import Collection, read_collection
from analysis.evaluation.inspecting.inspection import inspection_of
from analysis.evaluation.scoring import Scores
from benchmarks.predictor.voc import DATA
from predictor.inference import Prediction
from predictor.model import Model


def main() -> None:
    model, rng = Model.load(), np.random.default_rng(0)
    real = [photo for photo in read_collection(DATA / "VOC2012").photos if photo.read]
    vectors = rng.normal(size=(len(real), 384)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    heat, reasons = rng.random((16, 16)).tolist(), ("many objects", "small objects")
    for count in (1000, 10_000):
        photos, predictions = [], []
        for at in range(count):
            photo, name = real[source := at // 4], f"camera-{at % 4}/2026-01-01/{real[at // 4].image}"
            labels = (*photo.classes, f"class {at // 10}")
            photos.append(replace(photo, image=name, classes=labels, image_set="val" if at % 4 else "train"))
            made_up = Prediction(name, rng.normal(3.3, 0.3), 50.0, unfamiliar=at % 3 == 0, reasons=reasons)
            made_up = made_up._replace(heat=heat, embedding=vectors[source])
            predictions.append(made_up if at % 10 else Prediction(name, problem=f"{name}: the file is damaged"))
        tracemalloc.start()
        start = time.process_time()
        page = inspection_of(Collection("VOC", photos), Scores.predicted(predictions, model), model).html()
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures = f"{len(page.encode()) / 1e6:.1f} MB, {seconds:.1f} CPU s, peak {peak / 1e6:.0f} MB"
        print(f"{count:,} photos: {figures}", flush=True)


if __name__ == "__main__":
    main()
