"""What an exchange keeps up as it goes must be what a count from the raw rows gives."""

import random

import pytest
from django.db import transaction
from django.db.models import Sum

from annotation.collecting.gold_editing import set_gold, set_retired
from annotation.collecting.judging import finish_judging
from annotation.collecting.quota import recount
from annotation.collecting.standing import lock_enrolment, reassess
from annotation.models import Enrolment, Response
from annotation.studies.options import save_options
from tests.support.annotators import ApiAnnotator
from tests.support.studies import audit, command, make_study

pytestmark = pytest.mark.django_db


def stored(study):
    people = study.enrolments.order_by("pk").values("standing", "ending", "answers", "right_answers", "holds_places")
    surplus = Response.objects.filter(surplus=True).values_list("pk", flat=True)
    return list(people), set(surplus), set(study.questions.values_list("pk", "open_slots"))


def mishap(study, person):
    luck = random.random()
    if luck < 0.04:
        study.answers_per_question = random.randint(1, 3)
        save_options(study, ["answers_per_question"])
    elif luck < 0.06:
        set_retired(random.choice(study.questions.order_by("pk")), random.random() < 0.7)
    elif luck < 0.07:
        set_gold(random.choice(study.images.filter(questions__retired=False).order_by("pk")), True)
    elif luck < 0.10:
        person.walk_away()
    finish_judging(study)


def test_judging_and_counting_afresh_changes_nothing():
    study = make_study(images=36, qualifying_questions=3, accuracy_threshold=0.8)
    people = {ApiAnnotator(study): accuracy for accuracy in (1, 1, 0.9, 0.7, 0)}
    while working := [person for person in people if not person.reply["completion"]]:
        mishap(study, person := random.choice(working))
        person.send(*(person.report(trial, random.random() < people[person]) for trial in person.trials[:1]))
        before = stored(study)
        with transaction.atomic():
            reassess(lock_enrolment(person.enrolment.pk))
            recount(study.questions.values_list("pk", flat=True))
            assert stored(study) == before
            transaction.set_rollback(True)
    audit(study)
    assert study.enrolments.filter(ending__how="screened_out").exists()


def test_after_the_quota_is_lowered_only_the_first_lease_to_be_answered_counts():
    study = make_study(images=4, qualifying_questions=1, practice_questions=0, accuracy_threshold=0)
    people = [ApiAnnotator(study).qualify() for _ in range(5)]
    study.answers_per_question = 1
    save_options(study, ["answers_per_question"])
    for person in people:
        while person.trials:
            person.answer()
    audit(study, full=True)
    assert Response.objects.filter(surplus=True).count() == 15 - 6


def test_someone_who_leaves_before_they_can_be_judged_is_not_excluded_and_holds_no_place(study):
    person = ApiAnnotator(study).answer(2 + 6)
    for response in person.enrolment.responses.filter(kind="gold")[:2]:
        set_gold(response.image, False)
    person.walk_away()
    assert person.enrolment.standing == "provisional"
    assert study.questions.aggregate(held=Sum("quota") - Sum("open_slots"))["held"] == 0
    audit(study)
    person.open_page()
    audit(study)
    assert person.finish().enrolment.standing == "trusted"


def test_the_gate_takes_a_time_out_for_neither_right_nor_wrong(tmp_path):
    rows = [f"p,img{at},{600 + at},1" if at % 4 else f"p,img{at},,0" for at in range(40)]
    (tmp_path / "times.csv").write_text("\n".join(["annotator,image,rt_ms,correct", *rows]))
    command("import_responses", "slow", tmp_path / "times.csv", "--deadline-ms", 1500, "--gate")
    person = Enrolment.objects.get()
    assert (person.standing, person.answers, person.accuracy) == ("trusted", 30, 1)
