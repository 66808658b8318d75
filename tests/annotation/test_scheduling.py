from collections import Counter
from itertools import combinations

import pytest
from django.db import IntegrityError

from annotation.collecting.judging import finish_judging
from annotation.collecting.lifecycle import change_state, is_complete
from annotation.collecting.standing import overrule
from annotation.models import Response, Sighting, Trial
from annotation.studies.monitoring import study_progress
from annotation.studies.options import save_options
from tests.support.annotators import ApiAnnotator
from tests.support.datasets import simple_labels, write_voc
from tests.support.studies import audit, command, make_study

pytestmark = pytest.mark.django_db


def kinds(person):
    return list(person.enrolment.trials.order_by("pk").values_list("kind", flat=True))


def fill(study):
    while not is_complete(study):
        ApiAnnotator(study).finish()


@pytest.fixture
def tiny():
    """One answer a question, and one qualifying question."""
    return make_study(images=12, answers_per_question=1, qualifying_questions=1, practice_questions=0)


def test_practice_then_gold_then_the_rest_with_all_gold_hidden_in_it():
    study = make_study(images=130, questions_per_person=100)
    person = ApiAnnotator(study).finish()
    order = kinds(person)
    assert order[:12] == ["practice"] * 2 + ["gold"] * 10
    assert Counter(order) == {"practice": 2, "gold": 25, "main": 75}
    assert "main" in order[12:35]
    assert 44 <= person.enrolment.responses.exclude(kind="practice").filter(answer="yes").count() <= 56  # 5 SDs


def test_a_study_ends_with_exact_quotas_overlapping_people_and_says_so(client):
    study = make_study(images=50, questions_per_person=30)
    fill(study)
    audit(study, full=True)
    # Each of the first ten gets 20 of the 40 images; the last few get only what is left.
    people = study.enrolments.order_by("pk")[:10]
    seen = [set(person.responses.filter(kind="main").values_list("image")) for person in people]
    assert all(first & second for first, second in combinations(seen, 2))
    refused = client.post(study.enrol_path, {"consent": True, "key": "a" * 32}, "application/json")
    assert "has all the answers that it needs" in refused.json()["detail"]


def test_a_leased_question_takes_a_new_place_in_the_next_round(tiny):
    before = set(tiny.questions.values_list("pk", "shuffle_key"))
    asked = ApiAnnotator(tiny).finish().enrolment.trials.filter(kind="main")
    moved = set(tiny.questions.values_list("pk", "shuffle_key")) - before
    assert {pk for pk, _ in moved} == set(asked.values_list("question", flat=True)) != set()


def test_the_database_forbids_a_second_sighting(study):
    seen = ApiAnnotator(study).enrolment.annotator.sightings.first()
    with pytest.raises(IntegrityError):
        Sighting.objects.create(annotator=seen.annotator, content_hash=seen.content_hash)


def test_a_picture_under_two_names_or_in_two_studies_is_seen_once(tmp_path, client):
    write_voc(tmp_path, simple_labels(20))
    for part, suffix in (("Annotations", "xml"), ("JPEGImages", "jpg")):
        for file in list((tmp_path / part).iterdir()):
            (tmp_path / part / f"copy-{file.stem}.{suffix}").write_bytes(file.read_bytes())
    first, same, larger = (make_study(slug, images=count) for slug, count in (("a", 20), ("b", 20), ("c", 45)))
    command("import_images", "a", tmp_path)
    assert first.images.count() == 40
    person = ApiAnnotator(first).finish()
    assert len(kinds(person)) == 20
    assert len(kinds(ApiAnnotator(larger, person.key).finish())) == 25
    refused = client.post(same.enrol_path, {"consent": True, "key": person.key}, "application/json")
    assert "in an earlier study" in refused.json()["detail"]


def test_an_untrusted_persons_answers_are_kept_and_their_questions_asked_again(study):
    person = ApiAnnotator(study).qualify().answer(10).answer(4, right=False)
    assert person.enrolment.standing == "provisional"
    person.walk_away()
    assert (person.enrolment.standing, person.enrolment.responses.count()) == ("excluded", 26)
    assert set(study.questions.filter(quota=3).values_list("open_slots", flat=True)) == {3}

    person.send()
    assert person.finish().enrolment.standing == "trusted"  # 54 of 58
    audit(study)


def test_practice_mistakes_are_not_held_against_anyone(study):
    person = ApiAnnotator(study).answer(2, right=False)
    assert [item["was_right"] for item in person.reply["feedback"]] == [False]
    assert (person.qualify().enrolment.accuracy, person.reply["feedback"]) == (1, [])


@pytest.mark.parametrize("others_fill_it", [False, True])
def test_a_late_answer_is_stored_and_is_surplus_only_if_the_question_is_full(tiny, others_fill_it):
    person = ApiAnnotator(tiny).qualify()
    late = list(Trial.objects.filter(token__in=person.trials, kind="main").values_list("token", flat=True))
    while not late:
        late = list(Trial.objects.filter(token__in=person.answer().trials, kind="main").values_list("token", flat=True))
    person.walk_away()
    if others_fill_it:
        fill(tiny)
    person.send(person.report(str(late[0])))
    assert Response.objects.get(trial__token=late[0]).surplus == others_fill_it
    audit(tiny)


def test_a_reinstated_person_queues_behind_those_who_took_their_places(tiny):
    first = ApiAnnotator(tiny).finish().enrolment
    overrule(first, "excluded", "left early", None)
    fill(tiny)
    overrule(first, "", "it was a mistake", None)
    assert set(first.responses.filter(kind="main").values_list("surplus", flat=True)) == {True}
    assert [change.reason for change in first.changes.all()] == ["it was a mistake", "left early"]
    audit(tiny, full=True)
    for other in tiny.enrolments.exclude(pk=first.pk):
        overrule(other, "excluded", "to see the surplus move up", None)
    assert not first.responses.filter(surplus=True).exists()
    audit(tiny)


def test_changing_the_quota_or_the_gate_applies_to_what_is_there(tiny):
    fill(tiny)
    for quota, complete in ((2, False), (1, True)):
        tiny.answers_per_question = quota
        save_options(tiny, ["answers_per_question"])
        assert is_complete(tiny) == complete
        fill(tiny)
        audit(tiny, full=True)
    tiny.qualifying_questions, tiny.state = 50, "paused"
    save_options(tiny, ["qualifying_questions", "state"])
    finish_judging(tiny)
    assert not tiny.enrolments.filter(standing="trusted").exists()
    audit(tiny)


def told_to_a_newcomer(client, study):
    return client.post(study.enrol_path, {"consent": False, "key": "a" * 32}, "application/json").json()["detail"]


def test_a_pause_lets_people_finish_and_closing_gives_them_their_codes(study, client):
    person = ApiAnnotator(study).qualify()
    change_state(study, "paused")
    assert "paused" in told_to_a_newcomer(client, study)
    assert person.answer(2).reply["stage"] == "main"
    change_state(study, "closed")
    assert person.answer().reply["completion"]["code"] == person.enrolment.code
    assert person.enrolment.answers == 13
    audit(study)


def test_a_study_whose_last_questions_are_leased_is_only_full_for_now(tiny, client):
    working = []
    while tiny.questions.filter(open_slots__gt=0).exists():
        working.append(ApiAnnotator(tiny).qualify())
    assert "full for now" in told_to_a_newcomer(client, tiny)


def test_progress_counts_neither_leases_nor_provisional_answers(study):
    trusted = ApiAnnotator(study).qualify().answer(20)
    provisional = ApiAnnotator(study).qualify().answer(10).answer(4, right=False)
    assert (trusted.enrolment.standing, provisional.enrolment.standing) == ("trusted", "provisional")
    answers = trusted.enrolment.responses.filter(kind="main").count()
    assert study_progress(study)["questions_by_answers"] == [2 * 46 - answers, answers, 0, 0]
