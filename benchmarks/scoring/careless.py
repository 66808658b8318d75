"""Scores where some answers are no searches: `python -m benchmarks.scoring.careless`. Everyone here is simulated.

Tau is taken with the planted difficulty, and coverage is as in coverage.py. "Left out" scores the same study without
the planted people or answers, which is the best that finding them could do.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from analysis.stats.scoring import run_scoring
from benchmarks.scoring.coverage import planted
from benchmarks.scoring.simulation import Crowd, World

GLIMPSE_ACCURACY = 0.93
PACES: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "250 ± 25 ms": lambda rng, n: rng.normal(250, 25, n),
    "900 ± 90 ms": lambda rng, n: rng.normal(900, 90, n),
    "random, of the usual spread": lambda rng, n: 1300 * rng.lognormal(0, 0.37, n),
}


@dataclass(frozen=True)
class Plan:
    images: int = 1000
    answers: int = 6
    sitting: int = 94
    world: World = World()  # noqa: RUF009 (frozen)

    def study(self, seed: int) -> pd.DataFrame:
        return Crowd(self.world, self.images, self.sitting, seed).evenly(self.answers)

    def difficulty(self, seed: int) -> np.ndarray:
        return Crowd(self.world, self.images, self.sitting, seed).difficulty


PLANS = {
    "64 people with 94 answers": Plan(),
    "120 people with 50": Plan(sitting=50),
    "300 people with 20": Plan(sitting=20),
    "6 people with 1,000": Plan(sitting=1000, world=World(batches=True)),
    "60 images, 12 people with 30": Plan(images=60, sitting=30),
    "2 answers an image, 40 people with 50": Plan(answers=2, sitting=50),
    "image SD 0.15, not 0.3": Plan(world=World(image_sd=0.15)),
    "image SD 0.08": Plan(world=World(image_sd=0.08)),
    "people differ in sensitivity": Plan(world=World(sensitivity_sd=0.3)),
}
_planted = cache(planted)


def with_pressers(study: pd.DataFrame, share: float, pace: str, seed: int) -> tuple[pd.DataFrame, pd.Series]:
    """The study with a share of its people's answers replaced, and which rows those are."""
    rng, people = np.random.default_rng([seed, 1]), study["annotator"].unique()
    theirs = study["annotator"].isin(rng.choice(people, round(share * len(people)), replace=False))
    times, correct = PACES[pace](rng, len(study)), rng.random(len(study)) < GLIMPSE_ACCURACY
    return study.assign(
        rt_ms=study["rt_ms"].mask(theirs, times), correct=study["correct"].mask(theirs, correct)
    ), theirs


def quality(scores: pd.DataFrame, plan: Plan, seed: int) -> tuple[float, float]:
    """Tau and coverage."""
    difficulty = plan.difficulty(seed)[scores["image"]]
    miss = scores["score"] - _planted(plan.world, seed, plan.images)[scores["image"]]
    covered = (miss - miss.mean()).abs() < 1.96 * scores["standard_error"]
    return kendalltau(scores["score"], difficulty).statistic, covered.mean()


def pressers(plan: Plan, share: float, pace: str, seed: int) -> dict[str, float]:
    study, theirs = with_pressers(plan.study(seed), share, pace, seed)
    run, best = run_scoring(study), run_scoring(study[~theirs]).scores
    # On the images that have a score either way.
    tau = quality(run.scores[run.scores["image"].isin(best["image"])], plan, seed)[0]
    named = run.dropped.isin(["not_following", "at_chance"])
    return {
        "tau": tau,
        "left out": quality(best, plan, seed)[0],
        "coverage": quality(run.scores, plan, seed)[1],
        "named": named[theirs].mean(),
        "wrongly": named[~theirs].mean(),
    }


def slips(seed: int) -> dict[str, float]:
    study, rng = Plan().study(seed), np.random.default_rng([seed, 2])
    slipped = rng.random(len(study)) < 0.1
    study.loc[slipped, ["rt_ms", "correct"]] = pd.DataFrame(
        {"rt_ms": rng.uniform(20, 150, len(study)), "correct": rng.random(len(study)) < 0.5}
    )
    tau, coverage = quality(run_scoring(study).scores, Plan(), seed)
    return {"tau": tau, "left out": quality(run_scoring(study[~slipped]).scores, Plan(), seed)[0], "coverage": coverage}


def guessers(error_rate: float, sitting: int, share: float, seed: int) -> dict[str, float]:
    study = Plan(sitting=sitting, world=World(error_rate=error_rate)).study(seed)
    theirs = study["annotator"] < share * study["annotator"].nunique()
    coin = np.random.default_rng([seed, 3]).random(len(study)) < 0.5
    named = run_scoring(study.assign(correct=study["correct"].mask(theirs, coin))).dropped == "at_chance"
    return {"accuracy": study["correct"].mean(), "named": named[theirs].mean(), "wrongly": named[~theirs].mean()}


def slow(typical_s: float, lapses: float, time_outs: bool, seed: int) -> dict[str, float]:
    """A task whose images differ more, slowed until some times pass 20 s. `lapses` take three minutes."""
    plan = Plan(world=World(image_sd=0.5))
    study = plan.study(seed)
    lapsed = np.random.default_rng([seed, 4]).random(len(study)) < lapses
    times = (study["rt_ms"] * typical_s / 1.3).mask(lapsed, 180_000)
    over = times > 20_000
    study["rt_ms"] = times
    if time_outs:
        study = study.assign(rt_ms=times.mask(over), at_least_ms=20_000, correct=study["correct"] & ~over)
    scores = run_scoring(study).scores
    truth = pd.Series(_planted(plan.world, seed, plan.images))
    miss = scores["score"] - truth[scores["image"]].to_numpy()
    covered = (miss - miss.mean()).abs() < 1.96 * scores["standard_error"]
    hardest = scores["image"].isin(truth.nlargest(30).index)
    return {
        "over 20 s": over.mean(),
        "tau": quality(scores, plan, seed)[0],
        "coverage": covered.mean(),
        "30 hardest: scored": hardest.sum() / 30,
        "in the top tenth": (scores["score"].rank(pct=True)[hardest] > 0.9).sum() / 30,
        "covered": covered[hardest].sum() / 30,
    }


def table(title: str, measure: Callable[..., dict[str, float]], rows: dict[str, tuple], seeds: range) -> None:
    means = {name: pd.DataFrame([measure(*row, seed) for seed in seeds]).mean() for name, row in rows.items()}
    print(f"\n{title}\n{pd.DataFrame(means).T.round(3).to_string()}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100, help="the rules were designed on seeds under 100")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for name, plan in PLANS.items():
        rows = {f"{share:.0%} at {pace}": (plan, share, pace) for pace in PACES for share in (0.1, 1 / 3)}
        table(name, pressers, {"nobody": (plan, 0, next(iter(PACES)))} | rows, seeds)
    table("Slips under 150 ms", slips, {"10% of answers": ()}, seeds)
    crowds = [(rate, length, share) for rate in (0.05, 0.2, 0.35) for length in (20, 50, 300) for share in (0, 0.2)]
    table("Guessers", guessers, {f"{row[1]} answers, {row[2]:.0%}, errors {row[0]}": row for row in crowds}, seeds)
    tasks = [(1.3, 0.02, False), (8, 0, False), (8, 0, True), (8, 0.02, False), (14, 0, True)]
    named = {f"typically {s} s, {lapses:.0%} lapses{', time-outs' * out}": (s, lapses, out) for s, lapses, out in tasks}
    table("Slow tasks", slow, named, seeds)


if __name__ == "__main__":
    main()
