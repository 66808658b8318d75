"""Times over the limit, and time-outs, count as "at least this long"."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from analysis.stats.censoring import stand_ins
from analysis.stats.reliability import reliability_of
from analysis.stats.scoring import run_scoring
from benchmarks.scoring.careless import Plan, slow

pytestmark = pytest.mark.database_free

SMALL = Plan(images=200, sitting=50)


def timed_out(study, limit, correct=0):
    over = study["rt_ms"] > limit
    return study.assign(
        rt_ms=study["rt_ms"].mask(over),
        at_least_ms=np.where(over, limit, np.nan),
        correct=study["correct"].astype(float).mask(over, correct),
    )


def by_image(study):
    return run_scoring(study).scores.set_index("image")


def test_a_stand_in_moves_a_normal_belief_as_the_bound_does():
    bound, doubt, noise = np.array([-1, 0, 0.5, 1.5]), 0.3, 0.7
    found = stand_ins(bound, np.zeros(4), np.full(4, doubt + noise), 0, np.full(4, 9), np.inf)
    effect = np.linspace(-6, 6, 2001)[:, None]
    belief = stats.norm.pdf(effect, 0, doubt**0.5) * stats.norm.sf(bound, effect, noise**0.5)
    belief /= belief.sum(axis=0)
    mean = (belief * effect).sum(axis=0)
    assert found.value * doubt / found.variance == pytest.approx(mean)
    assert doubt - doubt**2 / found.variance == pytest.approx((belief * (effect - mean) ** 2).sum(axis=0))
    assert found.square == pytest.approx(stats.truncnorm(bound, np.inf).moment(2))


@pytest.mark.parametrize(("lapses", "time_outs"), [(0, True), (0.02, False)])
def test_the_hardest_images_of_a_slow_task_are_near_the_top(lapses, time_outs):
    found = slow(10, lapses, time_outs, seed=200)
    assert found["over 20 s"] > 0.1
    assert found["30 hardest: scored"] == 1
    assert found["in the top tenth"] > 0.9
    assert found["coverage"] > 0.93
    assert found["covered"] > 0.8


def test_cutting_off_the_slowest_quarter_leaves_the_fitted_figures_as_they_were():
    study = Plan(images=600).study(0)
    whole, cut = run_scoring(study), run_scoring(timed_out(study, study["rt_ms"].quantile(0.75)))
    for name in ("typical_ms", "image_sd", "noise_sd", "no_time_ratio"):
        assert cut.counts[name] == pytest.approx(whole.counts[name], rel=0.05)
    assert cut.counts["censored"] == 900
    assert reliability_of(cut)["reliability"] == pytest.approx(cut.counts["reliability"], abs=0.04)
    assert cut.counts["reliability"] < whole.counts["reliability"]


@pytest.mark.parametrize("answers", [2, 3, 6])
def test_one_lapse_says_nothing_but_answers_that_agree_do(answers):
    study = Plan(images=200, answers=answers, sitting=50).study(0)
    easy = by_image(study)["score"].idxmin()
    rows = study.index[study["image"] == easy]
    one, every = (study.assign(rt_ms=study["rt_ms"].mask(study.index.isin(r), 180_000)) for r in (rows[:1], rows))
    run = run_scoring(one)
    assert (run.counts["censored"], run.counts["lapses"]) == (1, 1)
    assert run.scores["score"][easy] == pytest.approx(by_image(study.drop(rows[0]))["score"][easy], abs=0.02)
    assert by_image(every)["score"].idxmax() == easy


def test_a_time_out_is_not_a_wrong_answer():
    study = SMALL.study(0)
    zero, empty = (by_image(timed_out(study, 2500, correct)) for correct in (0, np.nan))
    pd.testing.assert_frame_equal(zero, empty)
    assert zero["wrong"].sum() == len(study.query("rt_ms <= 2500 and not correct"))
    assert zero["answers"].sum() == len(study)
    assert "low_accuracy" not in set(run_scoring(timed_out(study, 2500), min_accuracy=0.7).dropped)


def test_the_papers_method_drops_them_as_ever():
    study = timed_out(SMALL.study(0), 2500)
    run = run_scoring(study, "paper")
    assert ((run.dropped == "no_time") == study["rt_ms"].isna()).all()
    pd.testing.assert_frame_equal(run.scores, run_scoring(study.drop(columns="at_least_ms"), "paper").scores)


def test_a_limit_written_beside_a_real_time_is_ignored():
    study = SMALL.study(0)
    pd.testing.assert_frame_equal(by_image(study.assign(at_least_ms=5000)), by_image(study))


def test_the_rules_on_people_take_them_for_answers_but_not_for_times():
    people = {
        "one lapse among few": ([1, 2, 3, 180], ""),
        "three with the slow ones": ([9, 25, "out"], ""),
        "few and slow": ([11, 12, 25], "few_and_slow"),
        "ten with the slow ones": ([11, 12, *[25] * 8], ""),
        "walked away": (["out", "out", 30, 40], "never_in_time"),
        "a metronome": ([1, 1, 1, "out"], "no_spread"),
        "no time": ([None] * 3, "no_time"),
    }
    rows = [
        (name, image, None if time in ("out", None) else time * 1000, 5000 if time == "out" else None)
        for name, (times, _) in people.items()
        for image, time in enumerate(times)
    ]
    run = run_scoring(pd.DataFrame(rows, columns=["annotator", "image", "rt_ms", "at_least_ms"]))
    assert run.dropped.tolist() == [rule for times, rule in people.values() for _ in times]


TIMES = st.sampled_from([np.nan, 100, 500, 900, 20_000, 1e7])
ROW = st.tuples(st.integers(0, 4), st.integers(0, 4), TIMES, TIMES, st.booleans(), st.booleans())


@pytest.mark.filterwarnings("error")
@settings(deadline=None, max_examples=40, derandomize=True)
@given(st.lists(ROW, max_size=40))
def test_every_row_is_accounted_for_and_every_number_is_finite(rows):
    study = pd.DataFrame(rows, columns=["annotator", "image", "rt_ms", "at_least_ms", "correct", "true_answer"])
    run = run_scoring(study, min_answers=0, few_answers=0)
    counted = {removal.rule: removal.responses for removal in run.removals} | {"": run.scores["answers"].sum()}
    assert run.dropped.value_counts().to_dict() == {rule: count for rule, count in counted.items() if count}
    assert np.isfinite(run.scores["score"]).all()
    assert (run.scores["standard_error"] > 0).all()
    json.dumps(run.counts, allow_nan=False)
