"""Whose times, and which of them, agreement is measured on. Everyone here is simulated."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.scores.agreement import agreement_of
from analysis.stats.agreement import complete_times, in_each_persons_place, one_against_all, times_to_rank
from analysis.stats.model_cleaning import verdicts
from analysis.stats.responses import checked
from annotation.models import Study
from tests.support.studies import command

pytestmark = [pytest.mark.django_db, pytest.mark.database_free]


def honest(people=7, images=60):
    rng = np.random.default_rng(0)
    return (1000 * np.exp(rng.normal(0, 0.3, images) + rng.normal(0, 0.2, (people, images)))).round()


def with_presser(times):
    return np.vstack([times, np.random.default_rng(1).normal(250, 25, times.shape[1]).round()])


def frame_of(times):
    return pd.DataFrame([(*at, time) for at, time in np.ndenumerate(times)], columns=["annotator", "image", "rt_ms"])


def imported(tmp_path, frame):
    frame.to_csv(tmp_path / "times.csv", index=False)
    command("import_responses", "study", tmp_path / "times.csv")
    return agreement_of(Study.objects.get())


def against_others(times):
    return np.mean([stats.kendalltau(own, times.sum(axis=0) - own).statistic for own in times])


def texts(client):
    methods = json.loads(command("report", "study", "--json")[0])["methods"]
    return methods, command("report", "study")[0], client.get("/studies/study/agreement/").text


def test_a_presser_counts_only_in_the_papers_figure_or_a_replication(tmp_path, admin_client):
    times = with_presser(honest())
    found = imported(tmp_path, frame_of(times))
    assert (found["leave_one_out"]["annotators"], found["annotators"]) == (7, 8)
    assert found["leave_one_out"]["mean"] == pytest.approx(against_others(times[:7]))
    assert found["mean"] == pytest.approx(np.mean([stats.kendalltau(own, times.sum(axis=0))[0] for own in times]))
    for text in texts(admin_client):
        assert "leaves out 1 person whose times surely do not follow" in text
        assert "counts all 8" in text

    Study.objects.update(gate_rule="replicate")
    assert agreement_of(Study.objects.get())["leave_one_out"]["mean"] == pytest.approx(against_others(times))
    assert all("count every trusted person" in text for text in texts(admin_client))


def test_a_likely_case_is_shown_and_dropped_from_scores_but_stays_in_agreement(tmp_path, admin_client):
    times = with_presser(honest(images=14))
    found = imported(tmp_path, frame_of(times))
    assert found["leave_one_out"]["mean"] == pytest.approx(against_others(times))
    assert all("include 1 person whom the default scoring drops" in text for text in texts(admin_client))
    assert "<td>Likely</td>" in admin_client.get("/studies/study/").text
    assert "of 7 annotators" in command("score", "study")[0]
    assert command("export", "study", "responses")[0].count("not_following") == 14


def test_a_guesser_is_left_out(tmp_path):
    frame = frame_of(honest()).eval("true_answer = image % 2")
    found = imported(tmp_path, frame.assign(correct=frame["true_answer"].where(frame["annotator"] == 0, 1)))
    assert found["dropped_by_scoring"] == {"at_chance": 1}
    assert found["leave_one_out"]["mean"] == pytest.approx(against_others(honest()[1:]))


def test_nobody_is_chosen_from_among_random_times():
    for seed in range(40):
        times = np.random.default_rng(seed).integers(400, 2000, (3, 30))
        assert set(verdicts(checked(frame_of(times)))) <= {"doubted"}


def test_a_time_out_ranks_as_the_slowest_and_costs_no_image(tmp_path):
    frame = frame_of(honest())
    late = frame["rt_ms"] >= 1500
    found = imported(tmp_path, frame.assign(rt_ms=frame["rt_ms"].mask(late), at_least_ms=np.where(late, 1500, np.nan)))
    assert (found["images"], found["annotators"]) == (60, 7)
    assert found["leave_one_out"]["mean"] == pytest.approx(against_others(honest().clip(max=1500)), abs=0.002)
    early = pd.DataFrame({"annotator": 0, "image": [0, 1], "rt_ms": [900, None], "at_least_ms": 500})
    assert times_to_rank(checked(early))["rt_ms"].idxmax() == 1


def test_a_false_time_costs_only_itself():
    times = honest() * np.arange(1, 8)[:, None]
    frame = frame_of(times).assign(impossibly_long=lambda f: f.index == 70)
    frame.loc[[3, 70], "rt_ms"] = [40, 900_000]
    ranked = times_to_rank(checked(frame))
    found = one_against_all(ranked, range(60))
    assert (found["annotators"], found["images"], found["false_times"]) == (7, 60, 2)

    times[0, 3] = times[1, 10] = np.nan
    centred = times - np.nanmean(times, axis=1, keepdims=True)
    others = [np.nanmean(np.delete(centred, person, axis=0), axis=0) for person in range(7)]
    expected = [stats.kendalltau(*pair, nan_policy="omit").statistic for pair in zip(times, others, strict=True)]
    assert list(found["leave_one_out"]["each"].values()) == pytest.approx(expected)
    as_first = in_each_persons_place(np.nan_to_num(times[0]), complete_times(ranked, range(60)))
    assert as_first["each"]["0"] == pytest.approx(expected[0])


def test_two_people_with_no_true_time_in_common_give_no_figure_against_the_others():
    times = honest(2, 6)
    times[0, :3] = times[1, 3:] = 40
    assert one_against_all(times_to_rank(checked(frame_of(times))), range(6))["leave_one_out"] is None


def test_one_person_is_written_in_the_singular(tmp_path):
    imported(tmp_path, frame_of(honest(1)))
    assert "of 1 annotator as" in command("score", "study")[0]
    methods = json.loads(command("report", "study", "--json")[0])["methods"]
    assert ("from 1 person were" in methods, "from 1 annotator on" in methods) == (True, True)
