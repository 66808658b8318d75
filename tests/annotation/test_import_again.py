"""A response file that comes a second time: the same, grown, corrected, exported, or another lab's."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from django.core import serializers

from annotation.collecting.erasure import erase
from annotation.collecting.standing import overrule
from annotation.importing.same_times import are_same_times, rescaled_from
from annotation.models import Enrolment, Erasure, Image, Response
from howhard.errors import HowhardError
from tests.support.annotators import ApiAnnotator
from tests.support.studies import command

pytestmark = [pytest.mark.django_db, pytest.mark.database_free]
PEOPLE, IMAGES = 4, 20
ROWS = PEOPLE * IMAGES
LAYOUTS = {"bare": ["trial", "session"], "both": []}


def lab(seed, first_image=0, people=range(1, PEOPLE + 1), session="001"):
    """Everyone finds the same images hard. Person 4 is right 80% of the time."""
    rng = np.random.default_rng(seed)
    rows = [
        (person, f"{first_image + image:03}", round(rng.lognormal(6.3 + image / 40, 0.2), 1), trial)
        for person in people
        for trial, image in enumerate(rng.permutation(IMAGES), 1)
    ]
    frame = pd.DataFrame(rows, columns=["subject", "image", "rt_ms", "trial"])
    return frame.assign(correct=((frame["subject"] != 4) | (frame["trial"] % 5 > 0)).astype(int), session=session)


@pytest.fixture
def load(tmp_path):
    def import_frame(frame, *options, study="study"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        frame.to_csv(path, index=False)
        return "".join(command("import_responses", study, path, *options))

    return import_frame


@pytest.fixture
def refused(load):
    def refusal(frame, *options):
        before = list(Response.objects.order_by("pk").values()), Enrolment.objects.count(), Image.objects.count()
        with pytest.raises(HowhardError) as caught:
            load(frame, *options)
        assert before == (
            list(Response.objects.order_by("pk").values()),
            Enrolment.objects.count(),
            Image.objects.count(),
        )
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


def person(name):
    return Enrolment.objects.get(annotator__external_id=name)


def trusted():
    return set(Enrolment.objects.filter(standing="trusted").values_list("annotator__external_id", flat=True))


def export(*options):
    return pd.read_csv(io.StringIO(command("export", "study", "responses", *options)[0]), dtype=str)


def some(frame, column, change):
    return frame.assign(**{column: frame[column].mask(frame.index % 7 == 0, change(frame[column]))})


CORRECTIONS = {
    "some times": lambda f: some(f, "rt_ms", lambda times: times + 30),
    "all times": lambda f: f.assign(rt_ms=f["rt_ms"] - 17),
    "rounded times": lambda f: f.assign(rt_ms=f["rt_ms"].round(-2)),
    "right and wrong": lambda f: some(f, "correct", lambda right: 1 - right),
    "every cell": lambda f: f.assign(rt_ms=f["rt_ms"] * 1.5, correct=1 - f["correct"]),
    "some images": lambda f: some(f, "image", lambda names: names + "b"),
    "all images": lambda f: f.assign(image=f["image"].astype(int).astype(str)),
    "the sitting": lambda f: f.assign(session="2"),
}


@pytest.mark.parametrize("dropped", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("correction", CORRECTIONS.values(), ids=CORRECTIONS)
def test_a_corrected_file_is_refused_and_can_replace_but_never_adds(load, refused, correction, dropped):
    load(first := lab(0).drop(columns=dropped))
    corrected = correction(first).sample(frac=1, random_state=0)
    assert "--replace" in refused(corrected)
    assert "Replaced" in load(corrected, "--replace")
    stored = Response.objects.graded().values_list(
        "enrolment__annotator__external_id", "image__name", "rt_ms", "correct"
    )
    expected = corrected.round(6).astype({"subject": str})[["subject", "image", "rt_ms", "correct"]]
    assert sorted(stored) == sorted(expected.itertuples(index=False, name=None))
    assert f"{ROWS} were there already" in load(corrected)


@pytest.mark.parametrize(
    "saved",
    [
        lambda f: f.sort_values("rt_ms"),
        lambda f: f.assign(rt_ms=f["rt_ms"].round()),
        lambda f: f.assign(rt_ms=f["rt_ms"].astype(int), session=1),
        lambda f: f.assign(rt_s=f["rt_ms"] / 1000).drop(columns="rt_ms"),
        lambda f: f.drop(columns=["trial", "session"]),
    ],
)
def test_the_same_answers_saved_otherwise_add_nothing_and_growth_adds_itself(load, saved):
    whole = lab(0)
    part = whole[(whole["trial"] <= 12) & (whole["subject"] < 4)]
    load(part)
    assert "Stored 0 responses" in load(saved(part))
    assert f"Stored {ROWS - 36} responses" in load(saved(whole))
    assert Response.objects.count() == ROWS


@pytest.mark.parametrize("options", [(), ("--replace",), ("--sitting", "2"), ("--lab", "b")])
@pytest.mark.parametrize("digits", [1, -1])
@pytest.mark.parametrize("rename", [lambda ids: "P" + ids.astype(str), lambda ids: ids % PEOPLE + 1])
def test_renamed_people_are_known_by_their_times(load, refused, rename, digits, options):
    load(first := lab(0))
    again = first.assign(subject=rename(first["subject"]), rt_ms=first["rt_ms"].round(digits))
    assert "would count twice" in refused(again, *options)


@pytest.mark.parametrize("meetings", [1, 2])
@pytest.mark.parametrize(("factor", "shift", "digits"), [(1, -17, 1), (1.04, 0, 0), (0.5, 33, -1)])
def test_a_shift_or_a_factor_hides_neither_a_renamed_person_nor_a_sitting(
    load, refused, factor, shift, digits, meetings
):
    load(first := pd.concat(map(lab, range(meetings))))
    again = first.assign(rt_ms=(first["rt_ms"] * factor + shift).round(digits))
    assert "P1's times match those that the study has for 1," in refused(
        again.assign(subject="P" + again["subject"].astype(str))
    )
    assert "--replace" in refused(again.assign(session=2))
    assert "Stored 0 responses" in load(again.assign(session=2), "--replace")


@pytest.mark.parametrize("step", [1, 10, 100, 1000])
@pytest.mark.parametrize(("of_images", "of_answers"), [(0.3, 0.25), (1, 0.1), (0, 0.01)])
def test_honest_people_on_the_same_images_are_not_each_other_rescaled(step, of_images, of_answers):
    rng = np.random.default_rng(step)
    for images in (5, 10, 15, 50):
        times = np.ceil(rng.lognormal(rng.normal(6.8, of_images, images), of_answers, (2, 100, images)) / step) * step
        assert not any(rescaled_from(*({n: list(enumerate(own)) for n, own in enumerate(half)} for half in times)))


COPIED = {
    "twice": lambda f: [f, f],
    "three times": lambda f: [f, f, f],
    "one person": lambda f: [f, f[f["subject"] == 2]],
    "the file before it grew": lambda f: [f[f["trial"] <= 12], f],
}


@pytest.mark.parametrize("dropped", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("copied", COPIED.values(), ids=COPIED)
def test_rows_that_a_file_holds_twice_are_stored_once(load, copied, dropped):
    frame = pd.concat(copied(lab(0))).drop(columns=dropped).sample(frac=1, random_state=0)
    assert f"Passed over {len(frame) - ROWS} rows that repeat" in load(frame)
    assert "Stored 0 responses" in load(frame)
    assert "Stored 0 responses" in load(lab(0).drop(columns=dropped))
    assert Response.objects.count() == ROWS


def test_a_doubled_file_is_known_where_each_person_has_few_rows(load):
    assert "Stored 12 responses" in load(pd.concat([lab(0).query("trial <= 3")] * 2))


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("digits", [0, -2])
def test_an_image_met_twice_keeps_equal_times_and_both_time_outs(load, digits, copies):
    frame = pd.concat([lab(0), lab(1)]).drop(columns="trial")
    frame["rt_ms"] = frame["rt_ms"].round(digits).mask(frame["image"] == "003").mask(frame["image"] == "004", 700)
    load(pd.concat([frame.assign(correct=frame["rt_ms"].notna())] * copies), "--deadline-ms", 3000)
    assert (Response.objects.count(), Response.objects.filter(at_least_ms=3000).count()) == (2 * ROWS, 2 * PEOPLE)


def test_a_few_equal_rows_or_many_on_a_coarse_clock_are_no_copies(load):
    first = lab(0, people=[1])
    coarse = lab(0, people=[2]).assign(rt_ms=1000)
    assert "Stored 62 responses" in load(pd.concat([first, first[:2], coarse, coarse]))


@pytest.mark.parametrize("options", [(), ("--replace",)])
@pytest.mark.parametrize("dropped", LAYOUTS.values(), ids=LAYOUTS)
def test_the_summary_counts_the_stored_responses_that_the_file_lacks(load, dropped, options):
    load(first := lab(0))
    assert "lacks" not in load(lab(1, session=2))
    assert "lacks" not in load(first.drop(columns=dropped), *options)
    out = load(first.query("trial > 5 and subject < 4").drop(columns=dropped), *options)
    assert "lacks 15 stored responses of its people, in its sittings. They still count" in out
    assert Response.objects.count() == 2 * ROWS


def test_one_of_anything_is_singular(load):
    frame = pd.DataFrame({"subject": 1, "image": ["a", "b", ""], "rt_ms": [100, None, 9], "true_answer": 1})
    out = load(frame[:1], "--gate") + load(frame, "--no-gate") + load(frame[:1].assign(rt_ms=120), "--replace")
    assert "lacks 1 stored response of" in out
    assert not re.findall(r"\b1 (?:stored )?(?:people|were|are|(?!is|was)[a-z]+s)\b", out)


def test_new_time_outs_alone_make_the_export_score_again(load):
    def scores():
        return pd.read_csv(io.StringIO(command("export", "study", "scores")[0]), dtype={"image": str}).set_index(
            "image"
        )

    load(first := lab(0))
    command("score", "study")
    before = scores()
    time_outs = first[first["image"] == "005"].assign(rt_ms=np.nan, correct=0, trial=IMAGES + 1)
    load(pd.concat([first, time_outs]), "--deadline-ms", 1500)
    assert scores()["score"]["005"] > before["score"]["005"]


def test_no_option_makes_the_same_file_count_twice(load, refused):
    load(first := lab(0))
    assert "Leave out --lab" in refused(first, "--lab", "b")
    assert "--replace" in refused(first, "--sitting", "2")
    assert "--replace" in refused(CORRECTIONS["some times"](first), "--sitting", "2")


@pytest.mark.parametrize("dropped", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("first_image", [0, 10, 100])
@pytest.mark.parametrize(("option", "people"), [("--lab", 2 * PEOPLE), ("--sitting", PEOPLE)])
def test_the_same_ids_with_other_answers_raise_a_question(load, refused, option, people, first_image, dropped):
    load(first := lab(0).drop(columns=dropped))
    second = lab(1, first_image).drop(columns=dropped)
    assert f"{option} NAME" in refused(second)
    assert f"Stored {ROWS} responses" in load(second, option, "b")
    assert "Stored 0 responses" in load(second, option, "b")
    assert "Stored 0 responses" in load(first)
    if option == "--lab":
        assert "Give --lab b" in refused(second)
    else:
        assert "Stored 0 responses" in load(second)
    assert (Response.objects.count(), Enrolment.objects.count()) == (2 * ROWS, people)


@pytest.mark.parametrize(
    ("first", "second", "counts_on"),
    [("001", "2", True), ("day1", "day2", True), ("", "2", True), ("", "001", False), ("5 May", "6 May", False)],
)
def test_only_a_sitting_that_counts_on_needs_no_option(load, refused, first, second, counts_on):
    load(lab(0, session=first))
    if counts_on:
        assert "4 of these annotators were in the study before" in load(lab(1, session=second))
    else:
        assert "--lab NAME" in refused(lab(1, session=second))


def test_a_prolific_id_is_one_person_in_any_file(load):
    for block in range(2):
        load(lab(block, 100 * block, people=["5f3c9a" * 4]))
    assert Enrolment.objects.get().answers == 2 * IMAGES


@pytest.mark.parametrize("step", [1, 10, 100, 1000])
def test_different_people_never_pass_for_one_however_coarse_the_clock(step):
    rng = np.random.default_rng(step)
    for images in (3, 5, 10, 50):
        times = np.ceil(rng.lognormal(rng.normal(6.5, 0.15, images), 0.2, (300, 2, images)) / step) * step
        assert not any(are_same_times(*(list(enumerate(own)) for own in pair)) for pair in times)


def test_the_studys_own_export_adds_nothing_even_after_a_spreadsheet(study, load, refused):
    for _ in range(2):
        ApiAnnotator(study).finish()
    load(lab(0).assign(image=lambda f: "img" + f["image"]))
    count, exported = Response.objects.count(), export("--identify")
    saved = exported.assign(
        rt_ms=exported["rt_ms"].astype(float).round(), sitting=exported["sitting"].replace("001", "1")
    )
    for frame in (exported, saved.iloc[::-1], exported[["annotator", "image", "rt_ms", "correct"]][-ROWS:]):
        assert "Stored 0 responses" in load(frame)
    assert "Stored 0 responses" in load(exported[-ROWS:], "--annotator-column", "platform_id", "--gate")
    edited = exported.assign(rt_ms=exported["rt_ms"].astype(float) + 40, sitting="again")
    assert "collected answers never change" in refused(edited, "--replace")
    assert (Response.objects.count(), Enrolment.objects.count()) == (count, 2 + PEOPLE)
    assert f"Stored {exported['left_out'].isna().sum()} responses" in load(exported, study="another")
    last = exported["received_at"].iloc[-1]  # a column whose cells are kept only when it is named
    assert "Stored 1 response" in load(exported[-1:], "--only", f"received_at={last}", study="third")


def test_the_gate_and_decisions_by_hand_stand_until_the_researcher_says_otherwise(load):
    load(first := lab(0), "--gate")
    before = export()
    overrule(person("1"), "excluded", "asleep", None)
    grown = pd.concat([first, lab(1, people=[5]), lab(2, people=[4]).assign(subject=6)])
    for frame in (first, before.assign(left_out=""), grown):
        out = load(frame)
        assert trusted() - {"5"} == {"2", "3"}
    assert "The gate trusts 3 of 5 people" in out
    assert "1 person was excluded by hand, and stays so" in out
    load(grown, "--no-gate")
    load(grown)
    assert trusted() == {"2", "3", "4", "5", "6"}


def test_an_erased_person_stays_out_of_every_file(load, refused):
    load(first := lab(0, people=["007", "anna", "ben"]))
    before, pseudonym = export("--identify"), person("007").annotator.pseudonym
    erase(person("007"))
    grown = pd.concat([first, lab(1, 100, people=["007"])])
    for frame, *options in (
        (first,),
        (first[first["subject"] == "007"].assign(subject=7),),
        (before,),
        (before, "--annotator-column", "platform_id"),
        (grown, "--replace"),
    ):
        assert "rows of 1 person who was erased" in load(frame, *options)
        assert (Response.objects.count(), Image.objects.count(), trusted()) == (2 * IMAGES, IMAGES, {"anna", "ben"})
    assert "would count twice" in refused(first, "--lab", "b")
    kept = json.loads(serializers.serialize("json", Erasure.objects.all()))[0]["fields"]
    assert {len(digest) for digest in kept["digests"]} == {64}
    assert pseudonym not in str(kept)
    assert f"Stored {IMAGES} responses" in load(lab(2, people=["007"]), "--lab", "b")
    assert f"Stored {3 * IMAGES} responses" in load(first, study="another")


def test_someone_who_took_part_here_stays_erased_under_another_secret_key(study, load, settings):
    enrolment = ApiAnnotator(study).finish().enrolment
    before = export()
    erase(enrolment)
    settings.SECRET_KEY = "as after a restore on another machine"
    for options in ((), ("--lab", "b")):
        assert "1 person who was erased" in load(before, *options)
    assert not Enrolment.objects.exists()
