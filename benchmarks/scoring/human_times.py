"""The response times of Geirhos et al. (ICLR 2019), replayed as a crowd and judged by the people left out of it."""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

CRITERIA = {"time": 0.0, "time and errors": 1.0}
"""The standard deviations that a judge's wrong answer adds."""


def from_command_line(about: str | None) -> pd.DataFrame:
    """The answers on one half of the images. Settings are chosen on `validation`; `test` is for reporting."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--times", type=Path, default=Path("../shared/data/human-times.csv"))
    parser.add_argument("--half", choices=("validation", "test"), default="test")
    options = parser.parse_args()
    if not options.times.exists():
        parser.error(f"{options.times} is missing; give its place with --times")
    return half(pd.read_csv(options.times), options.half)


def half(times: pd.DataFrame, name: str) -> pd.DataFrame:
    is_test = times["image"].map(lambda image: hashlib.sha256(image.encode()).digest()[0] % 2 == 1)
    return times[is_test == (name == "test")].dropna()


def split(times: pd.DataFrame, people: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers of `people` random people, and everyone else's."""
    chosen = times["annotator"].isin(rng.choice(sorted(set(times["annotator"])), people, replace=False))
    return times[chosen], times[~chosen]


def in_turns(crowd: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Adds `turn`: the order, from 0, in which an image's answers would arrive."""
    crowd = crowd.sample(frac=1, random_state=rng)
    return crowd.assign(turn=crowd.groupby("image").cumcount())


def in_sittings(answers: pd.DataFrame, length: int, label: str = "") -> pd.DataFrame:
    """Each person's answers, in the order given, cut into sittings of about `length` that count as different people."""
    answers = answers.sort_values(["annotator", "trial"])
    theirs = answers.groupby("annotator")["trial"]
    total = theirs.transform("size")
    # Equal parts leave no stub of a sitting for cleaning to drop.
    sitting = theirs.cumcount() * (total / length).round().clip(lower=1).astype(int) // total
    return answers.assign(annotator=answers["annotator"] + f"/{label}/" + sitting.astype(str))


def verdict(judges: pd.DataFrame, penalty: float) -> pd.Series:
    """By image, the judges' mean z-normalised time, plus `penalty` for each wrong answer."""
    times = judges.groupby("annotator")["rt_ms"]
    z = (judges["rt_ms"] - times.transform("mean")) / times.transform("std")
    return (z + penalty * (1 - judges["correct"])).groupby(judges["image"]).mean()
