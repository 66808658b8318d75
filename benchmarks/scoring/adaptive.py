"""The answers that the model needs to match the paper's method at six: `python -m benchmarks.scoring.adaptive`.

Every image gets two answers. Further rounds are spread evenly, or go where `least_sure` sends them. Quality is
Kendall's tau with something that no method saw: the people left out of the replay, or the planted difficulty.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from analysis.stats.adaptive import least_sure
from analysis.stats.scoring import score
from benchmarks.scoring.human_times import CRITERIA, from_command_line, in_sittings, in_turns, split, verdict
from benchmarks.scoring.simulation import Crowd, World

BUDGETS = np.arange(2, 8)
PAPERS_BUDGET = 6
REPLAY_CROWD, REPLAY_SITTING, REPLAY_RUNS = 7, 30, 40
SIMULATED_IMAGES, SIMULATED_RUNS = 900, 12
WORLDS = {
    "simulated, sittings of 90": (World(), 90),
    "simulated, sittings of 30": (World(), 30),
    "simulated, sittings of 90, ex-Gaussian times": (World(noise="ex-gaussian"), 90),
    "simulated, sittings of 90, 3% lapses": (World(lapses=0.03), 90),
}


@dataclass(frozen=True)
class Source:
    answer: Callable[[list], pd.DataFrame]
    supply: pd.Series
    """By image, the most answers that it can get."""
    truths: dict[str, pd.Series]


def replayed(times: pd.DataFrame, seed: int) -> Source:
    rng = np.random.default_rng(seed)
    crowd, judges = split(times, REPLAY_CROWD, rng)
    crowd = in_turns(crowd, rng)
    taken = pd.Series(0, index=sorted(set(crowd["image"])))

    def answer(images: list) -> pd.DataFrame:
        nonlocal taken
        before, taken = taken, taken.add(pd.Series(images).value_counts(), fill_value=0)
        new = crowd["turn"].between(crowd["image"].map(before), crowd["image"].map(taken), inclusive="left")
        return in_sittings(crowd[new], REPLAY_SITTING, label=str(before.sum()))

    truths = {f"replay, {name}": verdict(judges, penalty) for name, penalty in CRITERIA.items()}
    return Source(answer, crowd.groupby("image").size(), truths)


def simulated(name: str, seed: int) -> Source:
    world, sitting = WORLDS[name]
    crowd = Crowd(world, SIMULATED_IMAGES, sitting, seed)
    supply = pd.Series(1000, index=range(SIMULATED_IMAGES))
    return Source(lambda images: crowd.answer(np.array(images)), supply, {name: pd.Series(crowd.difficulty)})


def order(scores: pd.DataFrame, left: pd.Series, count: int) -> list:
    """`count` answers by `least_sure`, asking again for those that went to an image whose supply ran out."""
    chosen = pd.Series([], dtype=scores["image"].dtype)
    while len(chosen) < min(count, left.sum()):
        pending = chosen.value_counts()
        candidates = scores[scores["image"].map(left.sub(pending, fill_value=0)) > 0]
        chosen = pd.concat([chosen, pd.Series(least_sure(candidates, pending, count - len(chosen)))], ignore_index=True)
        chosen = chosen[chosen.groupby(chosen).cumcount() < chosen.map(left)]
    return chosen.tolist()


def collect(source: Source, adaptive: bool) -> list[dict]:
    """The taus after each round."""
    images = source.supply.index.tolist()
    answers, rows = source.answer(images * BUDGETS[0]), []
    for budget in BUDGETS:
        scored = {"adaptive" if adaptive else "even": (scores := score(answers, "model"))}
        if budget == PAPERS_BUDGET and not adaptive:
            scored["paper"] = score(answers, "paper")
        for plan, table in scored.items():
            for name, truth in source.truths.items():
                tau = kendalltau(table["score"], table["image"].map(truth), nan_policy="omit").statistic
                rows.append({"truth": name, "plan": plan, "budget": budget, "tau": tau})
        left = source.supply - answers.groupby("image").size()
        if budget < BUDGETS[-1]:
            answers = pd.concat([answers, source.answer(order(scores, left, len(images)) if adaptive else images)])
    return rows


def needed(taus: pd.Series, plan: str) -> float:
    curve = np.maximum.accumulate(taus[plan].to_numpy())
    return float(np.interp(taus["paper", PAPERS_BUDGET], curve, BUDGETS))


def report(source: Callable[[int], Source], runs: int) -> None:
    rows = [row | {"run": run} for run in range(runs) for way in (False, True) for row in collect(source(run), way)]
    for name, part in pd.DataFrame(rows).groupby("truth"):
        taus = part.pivot(index="run", columns=["plan", "budget"], values="tau").sort_index(axis=1)
        resampled = [taus.sample(frac=1, replace=True, random_state=seed).mean() for seed in range(200)]
        cells = []
        for plan in ("even", "adaptive"):
            answers = needed(taus.mean(), plan)
            low, high = np.percentile([needed(sample, plan) for sample in resampled], [2.5, 97.5])
            cells.append(f"{answers:.2f} ({low:.2f} to {high:.2f}), {1 - answers / PAPERS_BUDGET:.0%} fewer")
        print(f"| {name} | {taus['paper', PAPERS_BUDGET].mean():.3f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    times = from_command_line(__doc__)
    print("Answers an image, with a 95% bootstrap interval over runs")
    print(f"| | paper's tau at {PAPERS_BUDGET} | model, even | model, adaptive |")
    report(lambda seed: replayed(times, seed), REPLAY_RUNS)
    for name in WORLDS:
        report(lambda seed, name=name: simulated(name, seed), SIMULATED_RUNS)


if __name__ == "__main__":
    main()
