"""What balancing gains and costs, and how often the warning on splits is chance, by people's scores of VOC 2012.

python -m benchmarks.inspecting.levels
"""

import time
from dataclasses import replace

import numpy as np

from analysis.evaluation.collection import Collection, read_collection
from analysis.evaluation.inspecting.splits import gap_between
from analysis.evaluation.scoring import Scores, read_scores
from analysis.evaluation.splitting.split import BALANCES, split_of
from benchmarks.predictor.voc import DATA

DRAWS = 10_000


def main() -> None:
    voc, rng = read_collection(DATA / "VOC2012"), np.random.default_rng(0)
    scores = read_scores(voc, DATA / "VSD_dataset.csv")
    values = np.array(list(scores.values.values()))
    for count in (600, len(values), 10 * len(values)):
        drawn = [voc.photos[at % len(values)] for at in rng.permutation(max(count, len(values)))[:count]]
        photos = [replace(photo, image=str(at)) for at, photo in enumerate(drawn)]
        theirs = Scores({str(at): scores.values[photo.image] for at, photo in enumerate(drawn)}, "imported", "")
        for balance in BALANCES:
            start = time.process_time()
            result = split_of(Collection("VOC", photos), theirs, 3, balance)
            seconds, counts = time.process_time() - start, result.balance.to_numpy()
            means = result.photos.groupby("level", sort=False)["score"].mean().round(2).tolist()
            print(
                f"{count:,} images, balance {balance}: means {means}, a class's levels differ by up to "
                f"{np.ptp(counts, axis=1).max()}, chairs {result.balance.loc['chair'].tolist()}, {seconds:.2f} CPU s"
            )
    for held_out, training in ((10, 40), (20, 200), (200, 800), (2000, 8000)):
        draws = [rng.choice(values, held_out + training, replace=False) for _ in range(DRAWS)]
        for shift in (0, 0.25):
            gaps = (gap_between("val", each[:held_out] - shift * values.std(), each[held_out:]) for each in draws)
            share = sum(gap.verdict == "easier" for gap in gaps) / DRAWS
            print(f"{held_out} beside {training} photos, easier by {shift} SD: warned in {share:.2%}")
    of = {
        name: np.array([scores.values[p.image] for p in voc.photos if p.image_set == name]) for name in ("val", "train")
    }
    print("VOC's own split:", gap_between("val", of["val"], of["train"]))


if __name__ == "__main__":
    main()
