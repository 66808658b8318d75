"""Who answers a Yes/No task no better than chance.

A person's accuracy is Phi(strength * d), where Phi(d) is the other people's accuracy on the same images. So the harder
the task, or the images that someone drew, the more answers it takes to tell them from a guesser.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from analysis.stats.mixture import MIN_ANSWERS, STRENGTHS, chance_of_none

SURE = 0.95
MIN_OF_EACH = 5
"""With this many Yes and No questions, accuracy is the mean of the two, so that always saying Yes is chance."""
USUAL_ANSWERS = 20
"""The others' accuracy over all images counts as this many answers on a person's own."""


def at_chance(responses: pd.DataFrame) -> pd.Series:
    """For each checked response, whether its person guesses."""
    answers = responses.loc[
        responses["true_answer"].notna() & responses["rt_ms"].notna(), ["annotator", "image", "correct", "true_answer"]
    ]
    person, people = pd.factorize(answers["annotator"])
    if len(people) < 2:
        return pd.Series(False, index=responses.index)
    image = pd.factorize(answers["image"])[0]
    right, yes = answers["correct"].to_numpy(float), answers["true_answer"].to_numpy()
    count, their_right = np.bincount(person), np.bincount(person, right)

    usual = (right.sum() - their_right) / (len(right) - count)
    pair = pd.factorize(person * len(image) + image)[0]
    others = np.bincount(image)[image] - np.bincount(pair)[pair]
    others_right = np.bincount(image, right)[image] - np.bincount(pair, right)[pair]
    # Each image counts once at most, or the much-answered gold images would set everyone's standard.
    seen, seen_right = np.bincount(person, others > 0), np.bincount(person, others_right / np.maximum(others, 1))
    steadying = USUAL_ANSWERS * seen / np.maximum(np.bincount(person, others), 1) + (seen == 0)
    standard = np.clip((seen_right + steadying * usual) / (seen + steadying), 0.5, 0.98)

    sides = np.array([np.bincount(person, side) for side in (yes, 1 - yes)]).clip(min=1)
    rates = np.array([np.bincount(person, side * right) for side in (yes, 1 - yes)]) / sides
    balanced = sides.min(axis=0) >= MIN_OF_EACH
    accuracy = np.where(balanced, rates.mean(axis=0), their_right / count)[:, None]
    worth = np.where(balanced, 4 / (1 / sides).sum(axis=0), count)[:, None]

    expected = ndtr(np.outer(ndtri(standard), STRENGTHS)).clip(max=0.995)
    guesses = chance_of_none(worth * (accuracy * np.log(expected) + (1 - accuracy) * np.log1p(-expected)))
    return responses["annotator"].isin(people[(guesses > SURE) & (count >= MIN_ANSWERS)])
