"""Simulated people who press without searching, slip or guess, and the honest ones who must not be taken for them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import howhard
from analysis.stats.model_cleaning import TOO_QUICK_MS, people_following
from analysis.stats.reliability import reliability_of
from analysis.stats.scoring import run_scoring
from annotation.collecting import recording
from benchmarks.scoring.careless import PACES, PLANS, Plan, pressers, with_pressers
from benchmarks.scoring.human_times import in_sittings
from benchmarks.scoring.simulation import World
from tests.support.needs import shared

pytestmark = pytest.mark.database_free

QUICK, STEADY, RANDOM = PACES
SMALL = Plan(images=200, sitting=50)


def removed(run):
    return {removal.rule: (removal.responses, removal.annotators) for removal in run.removals if removal.responses}


@pytest.mark.parametrize(
    ("plan", "share", "pace"),
    [
        *[("64 people with 94 answers", share, pace) for share in (0.1, 1 / 3) for pace in PACES],
        ("300 people with 20", 1 / 3, QUICK),
        ("120 people with 50", 1 / 3, RANDOM),
        ("6 people with 1,000", 1 / 3, STEADY),
        ("image SD 0.08", 1 / 3, QUICK),
    ],
)
def test_pressers_do_not_steer_the_scores(plan, share, pace):
    found = pressers(PLANS[plan], share, pace, seed=200)
    assert found["tau"] > found["left out"] - 0.02
    assert found["coverage"] >= 0.92
    assert found["wrongly"] == 0


def test_people_with_few_answers_are_dropped_too():
    found = pressers(Plan(sitting=10), 1 / 3, QUICK, seed=200)
    assert found["named"] > 0.8 > 0.02 > found["wrongly"]
    assert (found["tau"] > found["left out"] - 0.02, found["coverage"] >= 0.92) == (True, True)


@pytest.mark.parametrize(
    "plan", [Plan(world=World(image_sd=0.08)), Plan(images=400, sitting=12)], ids=["weak images", "12 answers"]
)
def test_a_likely_case_is_dropped_counted_and_shown_and_scores_no_image(plan):
    study, theirs = with_pressers(plan.study(0), 1 / 3, QUICK, 0)
    people = people_following(study).set_index("annotator")
    likely = people.index[people["flagged"] & ~people["sure"]]
    study.loc[study["annotator"].eq(likely[0]).idxmax(), "image"] = -1
    run, people = run_scoring(study), people_following(study)
    gone = study["annotator"].isin(people["annotator"][people["doubt"] > 0.8])
    assert gone[theirs].mean() > 0.8
    assert run.dropped.eq("not_following").equals(gone)
    assert removed(run) == {"not_following": (gone.sum(), people["flagged"].sum())}
    assert run.counts["annotators"] == (~people["flagged"]).sum()
    assert -1 not in set(run.scores["image"])
    assert run.scores.set_index("image")["answers"].to_dict() == study["image"][~gone].value_counts().to_dict()


@pytest.mark.parametrize(
    "world",
    [
        World(),
        World(image_sd=0),
        World(image_sd=0.05),
        World(noise="heavy", lapses=0.03),
        World(noise="ex-gaussian", drift_sd=0.3),
        World(error_rate=0.25, batches=True),
    ],
)
def test_nobody_honest_is_left_out(world):
    for seed, sitting in enumerate((16, 50, 200)):
        run = run_scoring(Plan(images=200, sitting=sitting, world=world).study(seed))
        assert not {"not_following", "at_chance"} & removed(run).keys()
        assert run.kept["trust"].mean() > 0.95


def test_someone_given_images_that_are_all_alike_is_not_accused():
    varied = Plan(images=300, sitting=100).study(0)
    alike = Plan(images=100, sitting=100, world=World(image_sd=0, batches=True)).study(1)
    study = pd.concat([varied, alike.assign(image=alike["image"] + 1000, annotator=alike["annotator"] + 1000)])
    assert not people_following(study)["flagged"].any()


def test_a_slow_person_whose_times_are_mostly_cut_off_is_not_accused():
    study = Plan(images=400, sitting=400, world=World(batches=True)).study(0)
    theirs = study["annotator"] == 0
    study.loc[theirs, "rt_ms"] *= 20_000 / study.loc[theirs, "rt_ms"].quantile(0.1)
    assert people_following(study)["doubt"].max() < 0.5


def test_no_real_person_is_lost():
    times = pd.read_csv(shared("data/human-times.csv"))
    assert removed(run_scoring(times)).keys() == {"no_time"}
    for length in (20, 50, 200):
        assert not people_following(in_sittings(times.dropna(), length))["flagged"].any()


def test_the_figure_is_the_planted_sensitivity():
    rng = np.random.default_rng(0)
    planted, effects = np.array([0, 0.5, 1, 1, 1, 1, 1.5]), rng.normal(0, 0.3, 2000)
    times = 1000 * np.exp(np.outer(planted, effects) + rng.normal(0, 0.2, (7, 2000)))
    study = pd.DataFrame(times).stack().rename_axis(["annotator", "image"]).rename("rt_ms").reset_index()
    people = people_following(study)
    assert people["follows"].tolist() == pytest.approx(planted, abs=0.15)
    assert people["flagged"].tolist() == [True] + [False] * 6
    theirs = stats.linregress(effects, np.log(times[0])).stderr
    assert people["standard_error"][0] == pytest.approx(theirs, rel=0.2)


def test_a_half_finished_study_names_them_before_they_are_trusted():
    study, theirs = with_pressers(Plan(images=300).study(0), 0.2, QUICK, 0)
    at_work = study["annotator"] % 2 == 1
    study = study.assign(left_out=np.where(at_work, "untrusted", ""))[~at_work | (study["position"] < 40)]
    people = people_following(study).set_index("annotator")
    named = set(people.index[people["flagged"]])
    assert named == set(study["annotator"][theirs])
    dropped = set(study["annotator"][run_scoring(study).dropped == "not_following"])
    assert set() < dropped == {person for person in named if person % 2 == 0} < named


@pytest.mark.parametrize("rows", [0, 1, 60, 120])
def test_a_study_that_has_hardly_begun_names_nobody(rows):
    study = with_pressers(SMALL.study(0), 0.5, QUICK, 0)[0][:rows]
    people = people_following(study)
    assert list(people) == ["annotator", "answers", "follows", "standard_error", "doubt", "flagged", "sure"]
    assert (people["answers"].sum(), people["flagged"].any()) == (rows, False)


def test_an_image_that_only_pressers_answered_has_no_score():
    study, theirs = with_pressers(SMALL.study(0), 0.2, QUICK, 0)
    run = run_scoring(study.assign(image=study["image"].mask(theirs & (study["position"] == 0), -1)))
    assert removed(run) == {"not_following": (250, 5)}
    assert -1 not in set(run.scores["image"])


def test_reliability_is_that_of_the_people_who_count():
    study, _ = with_pressers(Plan(images=600, sitting=12).study(0), 1 / 3, QUICK, 0)
    first = run_scoring(study)
    truth = pd.Series(Plan(images=600).difficulty(0))
    real = first.scores.set_index("image")["score"].corr(truth) ** 2
    assert reliability_of(first)["reliability"] == pytest.approx(real, abs=0.07)


def test_false_times_are_dropped_by_counted_rules_but_not_by_the_papers_method():
    study = SMALL.study(0).assign(too_quick=None, impossibly_long=False)
    study.loc[:2, "rt_ms"] = [149.9, 20, 150]
    study.loc[3, "too_quick"] = True
    study.loc[[4, 5], "impossibly_long"] = True
    run = run_scoring(study)
    assert run.dropped[:7].tolist() == ["too_quick", "too_quick", "", "too_quick", *["impossibly_long"] * 2, ""]
    assert TOO_QUICK_MS == recording.TOO_QUICK_MS
    assert removed(run) == {"too_quick": (3, 0), "impossibly_long": (2, 0)}
    assert removed(run_scoring(study.drop(columns=["too_quick", "impossibly_long"]))) == {"too_quick": (2, 0)}
    assert not removed(run_scoring(study, "paper"))


def with_guesser(study, right):
    theirs = study["annotator"] == 0
    return study.assign(correct=study["correct"].mask(theirs, right(study)))


@pytest.mark.parametrize(
    "right",
    [lambda f: f["position"] % 2 == 0, lambda f: f["true_answer"] == 1, lambda f: ~f["correct"]],
    ids=["a coin", "always Yes", "keys swapped"],
)
def test_someone_at_chance_is_left_out_only_of_a_yes_no_task(right):
    study = with_guesser(SMALL.study(0), right)
    assert removed(run_scoring(study)) == {"at_chance": (50, 1)}
    assert not removed(run_scoring(study.drop(columns="true_answer")))
    assert not removed(run_scoring(study.assign(true_answer=study["true_answer"].where(study["annotator"] > 0))))
    assert not removed(run_scoring(study, "paper"))


def test_always_saying_yes_is_chance_where_yes_is_mostly_right():
    study = with_guesser(SMALL.study(0).eval("true_answer = position % 4 > 0"), lambda f: f["true_answer"])
    assert removed(run_scoring(study)) == {"at_chance": (50, 1)}


def test_half_right_is_no_verdict_on_few_answers_or_in_a_hard_task():
    half = with_guesser(SMALL.study(0), lambda f: f["position"] % 2 == 0)
    assert not removed(run_scoring(half.query("annotator > 0 or position < 14")))
    hard = half.assign(correct=np.random.default_rng(0).random(len(half)) < 0.62)
    assert not removed(run_scoring(with_guesser(hard, lambda f: f["position"] % 2 == 0)))


def test_people_who_drew_images_that_nobody_can_answer_stay():
    study = Plan(images=400, sitting=100, world=World(batches=True)).study(0)
    coin = np.random.default_rng(0).random(len(study)) < 0.5
    assert "at_chance" not in removed(
        run_scoring(study.assign(correct=study["correct"].mask(study["image"] < 100, coin)))
    )


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"too_quick": "yes"}, "row 0: too_quick is not a number"),
        ({"impossibly_long": 2}, "row 0: impossibly_long is not 1 or 0"),
        ({"rt_ms": None, "at_least_ms": 0}, "row 0: at_least_ms is not a time above 0"),
    ],
)
def test_bad_input_is_named(columns, cause):
    with pytest.raises(howhard.HowhardError, match=cause):
        howhard.score(SMALL.study(0).assign(**columns))
