"""The figures. Every trial counts: nothing is trimmed."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.stats import median_abs_deviation

from benchmarks.timing.measuring import CONDITIONS, JSPSYCH, Trial

MOST_BIAS_MS, MOST_SD_MS, MOST_SD_RATIO = 5, 3, 0.5


def report(trials: Sequence[Trial]) -> Iterator[str]:
    yield "Error is the recorded time minus the true time, in ms. Robust SD is 1.4826 x the median absolute deviation."
    yield ""
    yield "| Condition | Tool | n | Bias | SD | Robust SD | Range | SD / jsPsych's | Onset | Target |"
    yield "|---|---|--:|--:|--:|--:|---|--:|---|---|"
    for condition, tools in CONDITIONS.items():
        cells = {tool: [t for t in trials if (t.block.condition, t.block.tool) == (condition, tool)] for tool in tools}
        if cells[JSPSYCH]:
            jspsych_sd = float(np.std([trial.error_ms for trial in cells[JSPSYCH]], ddof=1))
            yield from (_row(cell, jspsych_sd) for cell in cells.values())
    within = [trial.truth.within_ms for trial in trials]
    yield ""
    yield f"The true times are known to within {np.median(within):.2f} ms (median), {max(within):.2f} ms (worst)."


def _row(trials: Sequence[Trial], jspsych_sd: float) -> str:
    block, errors = trials[0].block, np.array([trial.error_ms for trial in trials])
    bias, sd = errors.mean(), errors.std(ddof=1)
    checks = {"bias": abs(bias) <= MOST_BIAS_MS, "SD": sd <= MOST_SD_MS, "ratio": sd / jspsych_sd <= MOST_SD_RATIO}
    missed = ", ".join(name for name, is_met in checks.items() if not is_met)
    methods = Counter(trial.onset_method for trial in trials if trial.onset_method)
    fields = (
        block.condition,
        block.tool,
        str(len(errors)),
        f"{bias:+.1f}",
        f"{sd:.1f}",
        f"{median_abs_deviation(errors, scale='normal'):.1f}",
        f"{errors.min():+.1f} to {errors.max():+.1f}",
        f"{sd / jspsych_sd:.2f}",
        ", ".join(f"{count} {method}" for method, count in methods.items()),
        (f"missed: {missed}" if missed else "met") if block.is_howhard else "",
    )
    return f"| {' | '.join(fields)} |"


def write_trials(trials: Sequence[Trial], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["condition", "tool", "round", "onset_method", "true_ms", "within_ms", "recorded_ms"])
        for trial in trials:
            block, times = trial.block, (trial.truth.rt_ms, trial.truth.within_ms, trial.recorded_ms)
            writer.writerow([block.condition, block.tool, block.round, trial.onset_method, *np.round(times, 3)])
