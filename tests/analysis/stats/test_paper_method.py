import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import howhard
from analysis.stats.scoring import run_scoring

pytestmark = pytest.mark.database_free


def crowd(seed=0, people=6, images=15):
    rng = np.random.default_rng(seed)
    rows = [(f"p{person}", f"i{image:02}") for person in range(people) for image in range(images)]
    frame = pd.DataFrame(rows, columns=["annotator", "image"])
    return frame.assign(rt_ms=rng.uniform(400, 3000, len(rows)), correct=rng.random(len(rows)) < 0.9)


def person(name, *seconds):
    return pd.DataFrame({"annotator": name, "image": "i00", "rt_ms": np.array(seconds, float) * 1000, "correct": True})


@pytest.mark.parametrize(("shift", "penalty"), [(3, 1), (5, 0.25)])
def test_it_matches_scipy(shift, penalty):
    frame = crowd()
    z = stats.zscore(frame["rt_ms"].to_numpy().reshape(6, 15), axis=1, ddof=1)
    expected = stats.gmean(z + shift) + penalty * (~frame["correct"]).to_numpy().reshape(6, 15).mean(axis=0)
    scores = howhard.score(frame, method="paper", shift=shift, penalty=penalty)
    assert list(scores.columns[:2]) == ["image", "score"]
    np.testing.assert_allclose(scores["score"], expected)


def test_each_rule_removes_what_the_paper_says_and_no_more():
    people = [
        person("at the limits", 20, 9, 1),
        person("one too slow", 20.001, 1, 2, 3, np.nan),
        person("two left", 25, 1, 2),
        person("nine and slow", *np.linspace(10, 11, 9)),
        person("ten and slow", *np.linspace(10, 11, 10)),
        person("a metronome", 1, 1, 1),
    ]
    scores = howhard.score(pd.concat(people), method="paper")
    removed = {rule["rule"]: (rule["responses"], rule["annotators"]) for rule in scores.attrs["removed"]}
    assert removed == {
        "no_time": (1, 0),
        "too_slow": (2, 0),
        "too_few_answers": (2, 1),
        "few_and_slow": (9, 1),
        "no_spread": (3, 1),
    }
    assert scores["answers"].sum() == 3 + 3 + 10


@given(st.integers(0, 99), st.floats(0.2, 5), st.floats(0, 2000))
def test_a_persons_own_pace_and_the_order_of_rows_change_nothing(seed, slower, later):
    frame = crowd(seed)
    paced = frame.assign(rt_ms=frame["rt_ms"].where(frame["annotator"] != "p0", frame["rt_ms"] * slower + later))
    shuffled = paced.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(howhard.score(shuffled, method="paper"), howhard.score(frame, method="paper"))


def test_a_freakishly_quick_answer_still_gives_a_score():
    frame = crowd(people=1, images=60).assign(rt_ms=[1, *np.linspace(2000, 2010, 59)], correct=True)
    assert howhard.score(frame, method="paper")["score"][0] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (crowd().drop(columns="rt_ms"), {}, "no column named rt_ms"),
        (crowd().assign(rt_ms=lambda f: f["rt_ms"].where(f.index != 7, -5)), {}, "row 7: rt_ms is not a time above 0"),
        (crowd().assign(correct="yes"), {}, "row 0: correct is not 1 or 0"),
        (crowd().assign(image=None), {}, "row 0: image is empty"),
        (crowd(), {"method": "best"}, "no scoring method 'best'"),
        (crowd(), {"shfit": 1}, "no scoring setting named 'shfit'"),
        (crowd(), {"penalty": float("nan")}, "penalty must be a number"),
    ],
)
def test_bad_input_is_named(frame, options, cause):
    with pytest.raises(howhard.HowhardError, match=cause):
        howhard.score(frame, **options)


def test_each_row_is_told_the_rule_that_dropped_it():
    frame = pd.concat([person("a", 1, 25, 2, np.nan, 3), person("b", 1, 2)])
    dropped = run_scoring(frame, "paper").dropped
    assert dropped.tolist() == ["", "too_slow", "", "no_time", "", "too_few_answers", "too_few_answers"]
    assert dropped.index.equals(frame.index)
