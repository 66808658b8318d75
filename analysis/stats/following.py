"""Whose times do not follow the images.

A person's log times are regressed on what the other people's times say about the same images. The slope is about 1 for
someone who searches, and 0 for someone who presses without searching, at whatever pace. mixture.py turns the slopes
into probabilities, the others' verdict is weighted by those, and the two steps are repeated.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.stats.mixture import MIN_ANSWERS, STRENGTHS, chance_of_none
from analysis.stats.responses import covariates_of

LIKELY, SURE = 0.8, 0.99
"""Doubts. Above the first a person is left out, or their answers would still bend the noise and the slopes."""
MAX_ROUNDS, TOLERANCE = 8, 0.03
AGREEMENT_TO_WEIGH, AGREEMENT_TO_BE_SURE = 1.5, 5.0
"""In standard errors: how plainly people must agree about the images before anyone is doubted, or a case is sure."""
NEAR_ENOUGH = 0.05
"""Added to each slope's standard error, so that very many answers do not make a trifling slope count."""
USUAL_ANSWERS = 2
"""The usual noise counts as this many answers in each person's."""
LEAST_IN_TIME = 0.25
"""A slow person's few times within the limit say too little about their slope."""
STEADY = 0.6
"""People whose noise SD is under this share of the usual one would weigh most, so they are also judged as a group."""
COLUMNS = {"answers": int, "follows": float, "standard_error": float, "doubt": float, "flagged": bool, "sure": bool}


def following(responses: pd.DataFrame) -> pd.DataFrame:
    """By annotator, from responses with `capped_ms` and `censored`. `people_following` describes the columns."""
    person, people = pd.factorize(responses["annotator"], sort=True)
    count = np.bincount(person)
    table = pd.DataFrame(
        {"answers": count, "follows": np.nan, "standard_error": np.nan, "doubt": 0.0, "flagged": False, "sure": False},
        index=pd.Index(people, name="annotator"),
    ).astype(COLUMNS)
    if len(people) < 3:  # two who disagree could each blame the other
        return table
    times = _Times(responses, person)
    doubt, agreement = np.zeros(len(people)), 0.0
    for _ in range(MAX_ROUNDS):
        if not (slopes := times.slopes(1 - doubt)):
            return table
        slope, error = slopes.slope, slopes.error
        # The first round's agreement is the honest one: later rounds have picked out those who agree.
        agreement = agreement or slopes.agreement
        freedom = (count + USUAL_ANSWERS - 1)[:, None]
        distance = (slope[:, None] - STRENGTHS) / np.hypot(error, NEAR_ENOUGH)[:, None]
        log_likelihood = -(freedom + 1) / 2 * np.log1p(distance**2 / freedom)  # Student's t
        before, doubt = doubt, chance_of_none(log_likelihood, suspects=slopes.steady)
        if np.abs(doubt - before).max() < TOLERANCE:
            break
    known = np.where(np.isfinite(error) & (count > 2), 1, np.nan)
    sure = (doubt > SURE) & (count >= MIN_ANSWERS) & (agreement >= AGREEMENT_TO_BE_SURE)
    return table.assign(
        follows=slope * known, standard_error=error * known, doubt=doubt, flagged=doubt > LIKELY, sure=sure
    )


@dataclass(frozen=True)
class _Slopes:
    slope: np.ndarray
    error: np.ndarray
    """Infinite where a person's slope cannot be told."""
    steady: np.ndarray
    agreement: float
    """How many standard errors everyone's agreement is above none."""


class _Times:
    """Log times, less each person's mean and the effects of practice and of No questions."""

    def __init__(self, responses: pd.DataFrame, person: np.ndarray) -> None:
        self.person, self.count = person, np.bincount(person)
        self.image = pd.factorize(responses["image"])[0]
        self.pair = pd.factorize(person * len(person) + self.image)[0]
        # A limit on time flattens a slope by the share of answers that reach it.
        self.in_time = 1 - self._mean(responses["censored"].to_numpy(float))
        y = self._centred(np.log(responses["capped_ms"].to_numpy()))
        for _ in range(3):  # a lapse widens the limit that should catch it, so once is not enough
            limit = 2.5 * np.sqrt(self._mean(y**2))[person]
            y = self._centred(np.clip(y, -limit, limit))
        covariates = np.column_stack([self._centred(column) for column in covariates_of(responses).T])
        effects = covariates @ np.linalg.lstsq(covariates.T @ covariates, covariates.T @ y)[0]
        # Taking them from someone who does not show them would add noise.
        shown = np.clip(self._mean(effects * y) / (self._mean(effects**2) + 1e-12), 0, 1)
        self.y = y - shown[person] * effects
        self.squares = np.bincount(person, self.y**2)

    def slopes(self, trust: np.ndarray) -> _Slopes | None:
        """Against the others' verdict, in which each person weighs by `trust`. None where people hardly agree."""
        person, y, count = self.person, self.y, self.count
        usual = float(trust @ self.squares) / max(float(trust @ (count - 1)), 1) + 1e-9
        # An erratic person weighs less in the verdict, but a steady one weighs no more: they may be the problem.
        weight = (trust / np.maximum(self.squares / count / usual, 1))[person]
        total, support = self._of_others(weight * y), self._of_others(weight).clip(min=0)
        products = weight * y * total
        chance = np.sqrt(2 * (weight * y) ** 2 @ self._of_others((weight * y) ** 2).clip(min=0))
        if products.sum() <= AGREEMENT_TO_WEIGH * chance + 1e-6 * usual:
            return None
        # The variances of images and of noise, by moments, and the others' shrunken mean for each answer.
        signal = np.clip(products.sum() / (weight @ support), 0.02 * usual, 0.95 * usual)
        noise = usual - signal
        shrink = 1 / (support + noise / signal)
        verdict = self._centred(total * shrink)
        xx, xy = np.bincount(person, verdict**2), np.bincount(person, verdict * y)

        # Someone whose own images are plainly more alike than the study's has less to follow.
        by_chance = self._mean(noise * self._of_others(weight**2).clip(min=0) * shrink**2) + 1e-12
        by_images = self._mean(signal * (support * shrink) ** 2)
        at_most = xx / np.maximum(count - 1, 1) * (1 + 2 * np.sqrt(2 / count))
        to_follow = (1 - by_chance / (at_most + 1e-12)) * (1 + by_chance / (by_images + 1e-12))
        expected = self.in_time * np.clip(to_follow, 0, 1)

        # Least squares, in units of the slope that a typical person would show on these answers.
        told = (expected > 0) & (self.in_time >= LEAST_IN_TIME) & (xx > 1e-9 * usual)
        left = self.squares - xy**2 / np.where(told, xx, np.inf)
        variance = (left.clip(min=0) + USUAL_ANSWERS * noise) / (np.maximum(count - 2, 0) + USUAL_ANSWERS)
        typical = max(trust @ xy / (trust @ (xx * expected) + 1e-12), 0.2)
        scale = np.where(told, xx * expected * typical, 1)
        error = np.where(told, np.sqrt(variance * xx) / scale, np.inf)
        return _Slopes(np.where(told, xy / scale, 0), error, variance < STEADY**2 * noise, products.sum() / chance)

    def _of_others(self, values: np.ndarray) -> np.ndarray:
        """For each answer, the sum over other people's answers to its image."""
        return np.bincount(self.image, values)[self.image] - np.bincount(self.pair, values)[self.pair]

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.person, values) / self.count

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self._mean(values)[self.person]
