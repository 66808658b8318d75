"""The baselines that need no training, on all the VOC 2012 photos: `python -m benchmarks.predictor.baselines`.

`compare` gives them on its test quarter, like every other row. Four times the photos halve their intervals.
"""

from benchmarks.predictor.voc import scored_photos, with_interval
from howhard.locations import data_dir
from howhard.progress import terminal_progress
from predictor.baselines.measures import MEASURES, measure_photos
from predictor.comparison.contenders import MEASURE_LABELS
from predictor.metrics import rank_agreement, tau_gain


def main() -> None:
    photos = scored_photos()
    with terminal_progress() as progress:
        measures = dict(zip(MEASURES, measure_photos(photos, data_dir() / "features", progress).T, strict=True))
    truth = [photo.score for photo in photos]
    print(f"| | tau on {len(photos):,} photos | segments are ahead by |\n|---|---|---|")
    for key, values in measures.items():
        gain = "" if key == "segments" else with_interval(tau_gain(measures["segments"], values, truth), "gain")
        print(f"| {MEASURE_LABELS[key]} | {with_interval(rank_agreement(values, truth), 'tau')} | {gain} |")


if __name__ == "__main__":
    main()
