"""Tau by the size of a study, alone and from a bundled model: `python -m benchmarks.predictor.learning_curve STUDY`.

The shipped model knows every VOC photo here, so each repeat builds a stand-in in the same way from 1,000 of them. The
study is drawn from another 2,000, and the rest test it.
"""

import argparse
import os

import django
import numpy as np

SIZES = (50, 100, 200, 500, 1000, 2000)
FOR_THE_STAND_IN = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", help="with VOC 2012 and its scores")
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "howhard.settings"
    django.setup()
    from django.conf import settings

    from analysis.predictors.bundling import bundle_data
    from annotation.studies.lookup import find_study
    from howhard.progress import silent
    from predictor.bundling.building import Builder
    from predictor.metrics import kendall_tau
    from predictor.model import Model
    from predictor.one_pass.learner import fit_afresh, fit_correction, rank_targets

    spec = Model.load().scorer.extractor.spec
    builder = Builder(bundle_data(find_study(given.study)), "default", spec, settings.FEATURE_CACHE_DIR, "cpu", silent)
    scores, taus = builder.scores, {size: [] for size in SIZES}
    for repeat in range(given.repeats):
        order = np.random.default_rng(repeat).permutation(len(scores))
        known, study, test = np.split(order, [FOR_THE_STAND_IN, FOR_THE_STAND_IN + max(SIZES)])
        start = builder.fit(known)
        vectors, tested = builder.vectors(start, study), builder.vectors(start, test)
        for size in SIZES:
            examples = vectors[:size], rank_targets(scores[study[:size]])
            scorers = fit_afresh(start.extractor, *examples)[0], fit_correction(start, *examples)[0], start
            taus[size].append([kendall_tau(scorer(tested), scores[test]) for scorer in scorers])
    print(
        "| photos learned from | from scratch | from the stand-in | gain, with its standard error |\n|---|---|---|---|"
    )
    for size, found in taus.items():
        alone, started, untouched = np.transpose(found)
        gain = f"{np.mean(started - alone):.3f} ± {np.std(started - alone, ddof=1) / given.repeats**0.5:.3f}"
        print(f"| {size:,} | {alone.mean():.3f} | {started.mean():.3f} | {gain} |")
    print(f"\nThe stand-in by itself: {untouched.mean():.3f}, on {len(test)} test photos.")


if __name__ == "__main__":
    main()
