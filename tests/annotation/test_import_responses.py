from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from annotation import migrations
from annotation.models import Enrolment, Response, Sighting, Study
from howhard.errors import HowhardError
from tests.support.studies import audit, command, make_study

pytestmark = pytest.mark.django_db
JSPSYCH = """"rt","stimulus","response","trial_type","trial_index","time_elapsed","subject_id","correct"
"","","","preload","0","40","007",""
"3012","<p>Welcome,\n""friend""</p>","a","html-keyboard-response","1","3100","007",""
"512","img/cat.png","f","image-keyboard-response","2","4000","007","true"
"null","img/dog.png","null","image-keyboard-response","3","6000","007","false"
"""
PSYCHOPY = """\ufeffimage_file,welcome.rt,key_resp.keys,key_resp.corr,key_resp.rt,participant,session,date,
,2.1,,,,007,001,2026-01-05,
img\\cat.png,,y,1,0.512,007,001,2026-01-05,
img\\dog.png,,None,0,,007,001,2026-01-05,
"""
SPREADSHEET = "Pilot times;;;\n\nParticipant;Image;RT (s);Accuracy\n007;img/cat;0,512;1\n007;img/dog;;0\n"
EXPECTED = [("007", "img/cat", 512, True), ("007", "img/dog", None, False)]


@pytest.fixture
def load(tmp_path):
    def import_text(text, *options):
        (tmp_path / "times.csv").write_text(text)
        return "".join(command("import_responses", "study", tmp_path / "times.csv", *options))

    return import_text


def stored():
    return list(
        Response.objects.graded()
        .order_by("pk")
        .values_list("enrolment__annotator__external_id", "image__name", "rt_ms", "correct")
    )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (JSPSYCH, "milliseconds, as jsPsych"),
        (PSYCHOPY, "seconds, as PsychoPy"),
        (SPREADSHEET, "seconds, as the header"),
    ],
)
def test_usual_files_need_no_options_and_the_unit_is_stated(load, text, said):
    out = load(text)
    assert stored() == EXPECTED
    assert f"Times are in {said}" in out
    assert "1 response has no time" in out
    assert not Sighting.objects.exists()


def test_a_unit_in_the_cells_and_a_name_in_two_spellings(load):
    out = load("subject,image,rt_ms,correct\nanna,a\N{NO-BREAK SPACE}1,512 ms,1E+00\nAnna,a 1,700,0.0\n")
    assert stored() == [("anna", "a 1", 512, True), ("Anna", "a 1", 700, False)]
    assert "'anna' and 'Anna' count as two people" in out


def test_options_name_unusual_columns_and_the_person(load):
    text = "Bild,Zeit,Richtig\nimg/cat,0.512,yes\nimg/dog,,no\n"
    names = ("--image-column", "bild", "--rt-column", "Zeit", "--correct-column", "Richtig")
    load(text, *names, "--unit", "s", "--annotator", "007")
    assert stored() == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("subject,image,rt\na,b,512\n", "seconds or milliseconds\\? Its median is 512"),
        ("subject,image,rt_ms\na,b,0.512\n", "should be in ms, but its median is 0.512"),
        ("image,rt_ms\nb,512\n", "no annotator column"),
        ("subject,image,a.rt,b.rt\na,b,1,2\n", "a.rt and b.rt both hold times"),
        ("subject,image,rt_ms\na,b,512\na,c,700\na,d,-1\n", "line 4: the time -1 is not above 0"),
        ("subject,image,rt_ms,correct\na,b,512,1\na,c,600,\n", "line 3: there is a time, but"),
        ("subject,image,rt_ms,correct\na,b,512,2\n", "line 2: correct is '2', not 1 or 0"),
        ("subject,image,rt_ms\n,b,512\n", "line 2: the annotator is empty"),
        ("subject,image,rt_ms,simulated\na,b,512,1\nb,b,600,0\n", "line 2: this answer is simulated"),
        ("subject;image;rt_ms\na;b;512\na;c;700\na;d;1,133\n", "line 4: 1,133 ms looks like a thousands separator"),
        ("a,b,512\n", "no header row"),
    ],
)
def test_a_bad_or_ambiguous_file_is_named_and_stores_nothing(load, text, cause):
    with pytest.raises(HowhardError, match=cause):
        load(text)
    assert not Study.objects.exists()


def test_a_file_may_come_again_or_grow_and_may_repeat_an_image(load):
    text = "annotator,image,rt_ms\na,cat,500\na,cat,500\n"
    load(text)
    assert "Stored 0 responses" in load(text)
    assert "2 were there already" in load(text + "a,cat,500\nb,cat,500\n")
    assert [row[0] for row in stored()] == ["a", "a", "a", "b"]


def test_the_gate_applies_only_when_asked_for(load):
    rows = [f"{who},i{n},{500 + n},{int(who == 'good' or n % 5 != 4)}\n" for who in ("good", "fair") for n in range(20)]
    for options, standings in (((), ["trusted", "trusted"]), (("--gate",), ["trusted", "excluded"])):
        load("annotator,image,rt_ms,correct\n" + "".join(rows), *options)
        assert list(Enrolment.objects.order_by("pk").values_list("standing", flat=True)) == standings


def test_into_a_study_with_images_they_join_by_id_and_fill_no_quota(load):
    study = make_study(images=20)
    assert "passed over 1 row whose image is not in the study" in load(
        "pid,stimulus,rt_ms\na,x/img001.jpg,500\na,z,600\n"
    )
    assert (stored(), study.images.count()) == ([("a", "img001", 500, True)], 20)
    assert set(study.questions.filter(quota=3).values_list("open_slots", flat=True)) == {3}
    audit(study)


def test_they_never_join_a_simulated_study(load):
    Study.objects.create(slug="study", simulated=True)
    with pytest.raises(HowhardError, match="never mix"):
        load(SPREADSHEET)


@pytest.mark.parametrize(("time", "unit"), [("600", "s"), ("0.6", "ms")])
def test_a_given_unit_must_be_plausible_too(load, time, unit):
    with pytest.raises(HowhardError, match=f"the median of 'rt' is {time} {unit}"):
        load(f"subject,image,rt\np,a,{time}\n", "--unit", unit)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("rt_ms,correct\np,a,600,1\np,b,700,1", "rt_ms,correct\np,a,600,0\np,b,700,1"),
        ("rt_ms\np,a,600\np,b,700\np,c,800", "rt_ms\np,a,650\np,b,700\np,c,800"),
        ("rt_s\np,a,55\np,b,58", "rt_ms\np,a,55\np,b,58"),
        ("rt_ms,trial\np,a,600,4", "rt_ms,trial\np,a,650,4"),
        ("rt_ms\np,a,600", "rt_ms,session\np,a,600,1"),
    ],
)
def test_a_corrected_response_is_refused_and_does_not_count_twice(load, first, second):
    load(f"subject,image,{first}")
    before = stored()
    with pytest.raises(HowhardError, match="line 2: the study has p's response to a with other values"):
        load(f"subject,image,{second}")
    assert stored() == before


def test_a_time_out_has_a_bound_and_no_time(load):
    out = load("subject,image,rt_ms,at_least_ms\np,a,600,\np,b,,1500\np,c,,\np,d,149,\np,e,150,")
    assert list(Response.objects.order_by("pk").values_list("rt_ms", "at_least_ms", "too_quick")) == [
        *((600, None, False), (None, 1500, False), (None, None, False), (149, None, True), (150, None, False))
    ]
    assert Enrolment.objects.get().flagged_answers == 1
    for said in ("1 response is a time-out", "1 response has no time", "1 time is under 150 ms"):
        assert said in out


def test_a_deadline_can_be_stated_later_and_then_stands_until_it_is_replaced(load):
    def bounds():
        return list(Response.objects.order_by("pk").values_list("at_least_ms", flat=True))

    text = "subject,image,rt_s,correct\np,a,1.51,1\np,b,,0\np,rightly-withheld,,1"
    assert "again with --deadline-ms" in load(text)
    assert "Added a deadline or a true answer to 1" in load(text, "--deadline-ms", 1500)
    assert "1 response is a time-out" in load(text)
    assert bounds() == [None, 1500, None]
    with pytest.raises(HowhardError, match=r"line 3: .*--replace"):
        load(text, "--deadline-ms", 2000)
    load(text, "--deadline-ms", 2000, "--replace")
    assert bounds() == [None, 2000, None]
    load(text.replace("b,,0", "b,0.1,0"), "--replace")
    assert Response.objects.values_list("rt_ms", "at_least_ms", "too_quick").get(image__name="b") == (100, None, True)


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ("p,b,700,1500", (), "line 3: there is both a time and at_least_ms"),
        ("p,b,,1.500", (), "line 3: at_least_ms is 1.500, too short"),
        ("p,b,,soon", (), "line 3: the at_least_ms 'soon' is not a number"),
        ("p,b,,", ("--deadline-ms", "2"), "is in milliseconds"),
        ("p,b,,", ("--deadline-ms", "nan"), "is in milliseconds"),
        ("p,b,,", ("--deadline-ms", "500"), "line 2: the time of 600 ms is over --deadline-ms 500"),
    ],
)
def test_a_bound_that_cannot_be_is_refused(load, row, options, cause):
    with pytest.raises(HowhardError, match=cause):
        load(f"subject,image,rt_ms,at_least_ms\np,a,600,\n{row}", *options)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("target_present", "1 0 1", [True, False, True]),
        ("true_answer", "present absent Yes", [True, False, True]),
        ("corrAns", "y n y", [True, False, True]),
        ("target", "present absent absent", [True, False, False]),
        ("response", "yes no no", [True, False, True]),
        ("response", "y n m", [None] * 3),
        ("response", "1 0 1", [None] * 3),
        ("target", "cat dog no", [None] * 3),
    ],
)
def test_a_yes_no_task_carries_its_true_answers_and_no_other_does(load, header, cells, expected):
    rows = zip(("p,a,600,1", "p,b,700,1", "p,c,800,0"), cells.split(), strict=True)
    out = load(f"subject,image,rt_ms,correct,{header}\n" + "\n".join(map(",".join, rows)))
    assert list(Response.objects.graded().order_by("pk").values_list("true_answer", flat=True)) == expected
    assert ("not known to be Yes/No" in out) == (None in expected)


def test_the_upgrade_flags_quick_times_that_were_imported_before(load):
    load("subject,image,rt_ms\np,a,600\np,b,100\np,c,700\nq,a,650")
    expected = list(Enrolment.objects.order_by("pk").values_list("flagged_answers"))
    Response.objects.update(too_quick=False)
    Enrolment.objects.filter(flagged_answers=1).update(flagged_answers=0)
    (file,) = Path(migrations.__file__).parent.glob("*_flag_quick_imports.py")
    import_module(f"annotation.migrations.{file.stem}").flag_quick_imports(apps, None)
    assert Response.objects.get(too_quick=True).rt_ms == 100
    assert list(Enrolment.objects.order_by("pk").values_list("flagged_answers")) == expected
