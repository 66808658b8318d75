"""Both methods on real times, replayed as a sparse crowd: `python -m benchmarks.scoring.replay`.

Six of the ten people are the crowd and the other four judge, over many such splits. The error of a difference in
Kendall's tau counts both the draw of images (by its U-statistic variance) and the draw of splits.
"""

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from analysis.stats.scoring import SETTINGS, score
from benchmarks.scoring.human_times import CRITERIA, from_command_line, in_sittings, in_turns, split, verdict

SPLITS = 30
CROWD = 6
WHOLE = 10_000
DESIGNS = [(answers, length) for answers in (2, 3, 6) for length in (10, 30, 100)] + [(CROWD, WHOLE)]
DEFAULTS = {method: settings().penalty for method, settings in SETTINGS.items()}
OTHER_PENALTIES = [{"paper": 1, "model": 1}, {"paper": 2, "model": 0.5}]


def signs(values: pd.Series) -> np.ndarray:
    return np.sign(np.subtract.outer(values.to_numpy(), values.to_numpy())).astype(np.int8)


def compare(
    times: pd.DataFrame, answers: int, length: int, penalties: dict[str, float]
) -> dict[str, tuple[float, float, float]]:
    """By criterion: the paper's tau, the model's, and the standard error of their difference."""
    rows = []
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        crowd, judges = split(times, CROWD, rng)
        crowd = in_sittings(in_turns(crowd, rng).query(f"turn < {answers}"), length)
        table = pd.DataFrame(
            {m: score(crowd, m, penalty=penalty).set_index("image")["score"] for m, penalty in penalties.items()}
            | {criterion: verdict(judges, penalty) for criterion, penalty in CRITERIA.items()}
        ).dropna()
        order = {name: signs(table[name]) for name in table}
        for criterion in CRITERIA:
            shares = {m: (order[m] * order[criterion]).sum(axis=1) / (len(table) - 1) for m in ("paper", "model")}
            rows.append(pd.DataFrame({"criterion": criterion, "split": seed, "image": table.index, **shares}))
    results = {}
    for criterion, part in pd.concat(rows, ignore_index=True).groupby("criterion"):
        gain = part["model"] - part["paper"]
        error = np.hypot(2 * gain.groupby(part["image"]).mean().sem(), gain.groupby(part["split"]).mean().sem())
        results[criterion] = (part["paper"].mean(), part["model"].mean(), error)
    return results


def three_against_three(times: pd.DataFrame, penalty: float) -> float:
    """The mean tau between the paper's scores from three people and from three others."""
    taus = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        groups = split(split(times, 6, rng)[0], 3, rng)
        both = pd.concat([score(g, "paper", penalty=penalty).set_index("image")["score"] for g in groups], axis=1)
        taus.append(kendalltau(*both.dropna().to_numpy().T).statistic)
    return float(np.mean(taus))


def main() -> None:
    times = from_command_line(__doc__)
    print(f"{times['image'].nunique()} images, {SPLITS} splits. Tau: paper, model, gain +- 1.96 standard errors")
    print(f"| answers | sitting | {' | '.join(CRITERIA)} |")
    runs = [(*design, DEFAULTS) for design in DESIGNS] + [(3, 30, penalties) for penalties in OTHER_PENALTIES]
    for answers, length, penalties in runs:
        results = compare(times, answers, length, penalties).values()
        cells = " | ".join(f"{a:.3f}, {b:.3f}, {b - a:+.3f} ± {1.96 * e:.3f}" for a, b, e in results)
        note = "" if penalties is DEFAULTS else f" penalties {penalties}"
        print(f"| {answers} | {'whole' if length == WHOLE else length} | {cells} |{note}", flush=True)
    for penalty in (0, 1, 2):
        print(f"paper's method, 3 people against 3, penalty {penalty}: tau {three_against_three(times, penalty):.3f}")


if __name__ == "__main__":
    main()
