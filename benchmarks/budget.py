"""A budget's photos beside random ones, and a collection on one scale: `python -m benchmarks.budget CACHE`.

On the VOC 2012 photos and people's scores. The bundled model knows them all, so each photo's prediction is that of the
default recipe, from scratch, with that photo left out. The method was checked on one half of the photos
(`--half 0`), and the figures are of the other. CACHE keeps the features.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from analysis.stats.covering import covering_order
from analysis.stats.linking import fit_link
from benchmarks.predictor.voc import DATA, scored_photos
from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.metrics import kendall_tau
from predictor.one_pass.learner import pooled_features
from predictor.training import train

COLLECTION, BUDGETS, REPEATS = 1000, (20, 50, 200), 100
TOKEN = 384


def material(cache: Path) -> dict[str, np.ndarray]:
    if not (kept := cache / "budget.npz").exists():
        photos = scored_photos()
        trained = train(photos, cache, options={"from_scratch": True})
        predicted = {name: trained.left_out.get(name, score) for name, _, score, _ in trained.predictions}
        tokens = pooled_features(photos, DEFAULT_BACKBONE, cache)[0][:, -4 * TOKEN : -3 * TOKEN].astype(np.float32)
        labels = [(DATA / "VOC2012" / "Annotations" / f"{photo.name}.xml").read_text() for photo in photos]
        classes = pd.Series(["|".join(re.findall(r"<object>\s*<name>(\w+)", text)) for text in labels])
        np.savez(
            kept,
            embeddings=tokens / np.linalg.norm(tokens, axis=1, keepdims=True),
            predicted=[predicted[photo.name] for photo in photos],
            # Another scale than the predictor's, as a study's own is.
            measured=np.log([photo.score for photo in photos]),
            classes=classes.str.get_dummies().to_numpy(),
        )
    return dict(np.load(kept))


def coverage(photos: dict[str, np.ndarray], chosen: np.ndarray) -> dict[str, float]:
    """The choice sees neither people's scores nor the classes."""
    measured, classes, rest = photos["measured"], photos["classes"], np.delete(np.arange(COLLECTION), chosen)
    return {
        "distance to the nearest chosen": 1
        - (photos["embeddings"][rest] @ photos["embeddings"][chosen].T).max(1).mean(),
        "classes with a photo": classes[chosen].any(axis=0).sum(),
        "error of class shares, points": 100 * np.abs(classes[chosen].mean(0) - classes.mean(0)).mean(),
        "KS distance of scores": ks_2samp(measured[chosen], measured, method="asymp").statistic,
        "error of the mean score, SDs": abs(measured[chosen].mean() - measured.mean()) / measured.std(),
    }


def one_scale(photos: dict[str, np.ndarray], chosen: np.ndarray, shuffled: np.ndarray) -> dict[str, float]:
    """Errors are root mean squares on the unmeasured photos, in SDs of people's scores."""
    predicted, measured = photos["predicted"], photos["measured"]
    rest = np.delete(np.arange(COLLECTION), chosen)
    found = {"refused": 1.0, "refused, predictions shuffled": 1.0}
    for name, given in (("refused, predictions shuffled", shuffled), ("refused", predicted)):
        try:
            link = fit_link(given[chosen], measured[chosen])
            found[name] = 0.0
        except HowhardError:
            continue
    if found["refused"]:
        return found
    score, low, high = np.array([link(each) for each in predicted[rest]]).T
    standard = (predicted[rest] - predicted[chosen].mean()) / predicted[chosen].std()
    whole = measured.copy()
    whole[rest] = score

    def error(values: np.ndarray) -> float:
        return float(np.sqrt(np.mean((values - measured[rest]) ** 2)) / measured.std())

    return found | {
        "error, linked": error(score),
        "error, stretched to the same spread": error(measured[chosen].mean() + standard * measured[chosen].std()),
        "error, the mean for all": error(measured[chosen].mean()),
        "within the 90% interval": np.mean((low <= measured[rest]) & (measured[rest] <= high)),
        "tau of the whole export": kendall_tau(whole, measured) or 0.0,
        "tau of predictions alone": kendall_tau(predicted, measured) or 0.0,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    half = {name: values[given.half :: 2] for name, values in material(given.cache).items()}
    rows = []
    for _ in range(REPEATS):
        drawn = rng.permutation(len(half["measured"]))[:COLLECTION]
        photos = {name: values[drawn] for name, values in half.items()}
        covering = np.array(covering_order(photos["embeddings"], photos["predicted"], max(BUDGETS)))
        for way, order in (("howhard", covering), ("random", rng.permutation(COLLECTION))):
            for budget in BUDGETS:
                linked = one_scale(photos, order[:budget], rng.permutation(photos["predicted"]))
                rows.append({"budget": budget, "way": way} | coverage(photos, order[:budget]) | linked)
    groups = pd.DataFrame(rows).groupby(["budget", "way"])
    print(groups.mean().T.round(3).to_string(), "\n\nStandard errors\n", groups.sem().T.round(3).to_string())
    for count in (10_000, 100_000):
        embeddings, began = rng.standard_normal((count, TOKEN), np.float32).astype(np.float16), time.process_time()
        covering_order(embeddings, rng.random(count), count // 20)
        print(f"{count // 20:,} of {count:,} random vectors: {time.process_time() - began:.1f} CPU seconds")


if __name__ == "__main__":
    main()
