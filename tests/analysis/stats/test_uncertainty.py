"""Intervals, shares of pairs and reliability, against brute force, scipy and planted values."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import howhard
from analysis.stats.agreement import one_against_all, shared_images
from analysis.stats.reliability import reliability_of
from analysis.stats.scoring import run_scoring
from predictor.classifier import cross_validated_ap
from predictor.metrics import mean_interval, pairs_in_order, rank_agreement

pytestmark = pytest.mark.database_free


def frame_of(times):
    rows = [(person, image, times[person, image]) for person, image in np.ndindex(times.shape)]
    return pd.DataFrame(rows, columns=["annotator", "image", "rt_ms"])


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=2, max_size=12))
def test_the_share_of_pairs_is_what_counting_them_gives(points):
    guess, truth = zip(*points, strict=True)
    credit = [(1 + np.sign((a[0] - b[0]) * (a[1] - b[1]))) / 2 for a, b in combinations(points, 2) if a[1] != b[1]]
    expected = pytest.approx(np.mean(credit)) if credit and len(set(guess)) > 1 else None
    assert pairs_in_order(guess, truth) == expected


def test_bootstrap_intervals_match_scipys():
    rng = np.random.default_rng(0)
    first = rng.normal(size=200)
    second = first + rng.normal(size=200)

    def tau(x, y):
        return stats.kendalltau(x, y).statistic

    options = {"method": "percentile", "n_resamples": 1500, "random_state": 1}
    theirs = stats.bootstrap((first, second), tau, paired=True, vectorized=False, **options).confidence_interval
    assert rank_agreement(first, second)["interval"] == pytest.approx(list(theirs), abs=0.015)
    theirs = stats.bootstrap((first,), np.mean, **options).confidence_interval
    assert mean_interval(first) == pytest.approx(list(theirs), abs=0.03)


def test_people_who_agree_on_nothing_are_flattered_by_the_papers_version_only():
    times = np.random.default_rng(0).integers(1, 40, (10, 600)).astype(float)
    found = one_against_all(frame_of(times), range(600))
    left_out = found["leave_one_out"]
    expected = [stats.kendalltau(own, times.sum(axis=0) - own).statistic for own in times]
    assert list(left_out["each"].values()) == pytest.approx(expected)
    assert left_out["pairs"] == pytest.approx(np.mean([pairs_in_order(own, times.sum(axis=0) - own) for own in times]))
    assert left_out["interval"][0] < 0 < left_out["interval"][1] < 0.15 < found["interval"][0] < found["mean"]


def test_one_person_who_left_early_does_not_shrink_the_shared_images():
    frame = frame_of(np.ones((5, 30)))
    assert shared_images(frame[(frame["annotator"] < 4) | (frame["image"] < 4)]) == list(range(30))
    assert shared_images(frame[frame["annotator"] == frame["image"] % 5]) == []


@pytest.mark.parametrize("method", ["paper", "model"])
def test_reliability_foretells_a_second_study_and_its_ceiling_is_the_truths_tau(method):
    rng = np.random.default_rng(0)
    planted = rng.normal(0, 0.2, 1000)
    studies = [frame_of(1000 * np.exp(planted + rng.normal(0, 0.3, (6, 1000)))) for _ in range(2)]
    first, second = (howhard.score(each, method=method)["score"] for each in studies)
    found = reliability_of(run_scoring(studies[0], method))
    assert found["reliability"] == pytest.approx(first.corr(second), abs=0.04)
    assert found["ceiling"]["tau"] == pytest.approx(stats.kendalltau(planted, first).statistic, abs=0.03)
    projected = {row["answers"]: row["reliability"] for row in found["projected"]}
    measured = {row["answers"]: row["reliability"] for row in found["measured"]}
    assert measured == pytest.approx({answers: projected[answers] for answers in (1, 2, 3)}, abs=0.07)


def test_one_answer_an_image_has_no_reliability():
    assert reliability_of(run_scoring(frame_of(np.arange(1.0, 41).reshape(1, 40)))) is None


def test_a_classifiers_ap_is_high_on_a_planted_class_and_chance_on_noise():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 30))
    planted = np.where(features[:, 0] > 0.8, 1, np.where(features[:, 0] > 0.3, np.nan, 0))
    labels = np.column_stack([planted, rng.random(400) < 0.25, np.arange(400) < 2])
    easy, noise, rare = cross_validated_ap(features, labels, [str(number) for number in range(400)])
    assert (easy > 0.98, noise, rare) == (True, pytest.approx(0.25, abs=0.08), None)
