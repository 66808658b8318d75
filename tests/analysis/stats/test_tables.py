import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.stats.agreement import one_against_all
from analysis.stats.classes import class_scores
from analysis.stats.properties import combined_tau, image_properties

pytestmark = pytest.mark.database_free
OBJECTS = pd.DataFrame(
    [
        ("a", "cat", 0, 0, 100, 50, 1, np.nan, 0),
        ("a", "cat", 90, 20, 110, 30, 1, np.nan, 0),
        ("a", "dog", 90, 20, 110, 30, 0, np.nan, 1),
        ("b", "dog", 0, 0, 200, 50, 0, np.nan, 0),
        ("b", "cat", 0, 0, 200, 50, 0, np.nan, 0),
    ],
    columns=["image", "category", "xmin", "ymin", "xmax", "ymax", "truncated", "occluded", "difficult"],
).assign(width=200, height=50)


def test_properties_of_a_worked_case():
    table = image_properties(OBJECTS, pd.Index(["a", "empty"]))
    np.testing.assert_allclose(table.loc["a"], [3, (0.5 + 0.02 + 0.02) / 3, 0.5 / 3, 2, 2, np.nan, 1])
    np.testing.assert_allclose(table.loc["empty"], [0, np.nan, np.nan, 0, 0, np.nan, 0])


def test_equal_boxes_give_equal_properties_however_many_there_are():
    one = OBJECTS.iloc[[1]].assign(xmax=111, width=96, height=72)
    objects = pd.concat([one.assign(image=count) for count in range(1, 12) for _ in range(count)])
    assert image_properties(objects, pd.Index(range(1, 12)))[["area", "non_centeredness"]].nunique().max() == 1


def test_a_class_counts_an_image_once_and_difficult_objects_not_at_all():
    found = class_scores(OBJECTS, pd.Series({"a": 4.0, "b": 1.0}))
    assert [(name, row["score"], row["images"]) for name, row in found.items()] == [("dog", 1, 1), ("cat", 2.5, 2)]


def test_the_combination_learns_a_signal_and_is_not_flattered_by_noise():
    rng = np.random.default_rng(0)
    properties = pd.DataFrame(rng.random((800, 7)))
    assert combined_tau(properties, properties[0] - properties[1])["tau"] > 0.9
    assert abs(combined_tau(properties, pd.Series(rng.random(800)))["tau"]) < 0.12


def test_agreement_is_among_those_who_answered_every_shared_image():
    times = np.random.default_rng(0).random((4, 12)) + np.arange(12) / 10
    frame = pd.DataFrame([(p, i, times[p, i]) for p, i in np.ndindex(4, 12)], columns=["annotator", "image", "rt_ms"])
    found = one_against_all(frame.iloc[:-1], range(12))
    taus = [stats.kendalltau(own, times[:3].mean(axis=0)).statistic for own in times[:3]]
    expected = {"mean": np.mean(taus), "sd": np.std(taus, ddof=1), "min": min(taus), "max": max(taus), "annotators": 3}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert one_against_all(frame.iloc[:20], range(12)) is None
