"""Each way out has its own ending and code, and no later judgement changes either."""

import pytest

from annotation.collecting.gold_editing import set_retired
from annotation.collecting.standing import overrule
from annotation.models import Ending, How, Sighting, Study
from annotation.pay.platforms import prolific_code, prolific_codes
from tests.support.pay import listed, payments, sums
from tests.support.studies import audit, command

pytestmark = pytest.mark.database_free


def void(person, reason):
    person.send(*({"trial": trial, "void": reason} for trial in person.trials))


def test_each_ending_has_its_own_code_and_only_two_are_approved(study, arrive, researcher):
    arrive("finished").finish()
    arrive("screened_out").guess()
    arrive("left_early").answer(3).stop()
    overrule(arrive("dismissed").answer(2).enrolment, "excluded", "asked to", None)
    void(unlucky := arrive("technical_failure").answer(1), "load_failed")
    unlucky.stop()
    arrive("study_closed").answer(6)
    command("state", "study", "closed")

    rows = payments()
    assert all((row["ending"], row["code"]) == (name, prolific_code(study, name)) for name, row in rows.items())
    assert len({code for _, code in prolific_codes(study)}) == len(How) == 8
    assert listed(researcher, "approve") == ["finished", "screened_out"]
    bonuses = ["finished,0.10", "left_early,0.15", "dismissed,0.10", "technical_failure,0.05", "study_closed,0.30"]
    assert listed(researcher, "bonuses") == bonuses
    assert rows["study_closed"]["standing"] == "trusted"
    audit(study)


@pytest.mark.parametrize("mercy", ["retire", "threshold", "trust"])
def test_a_screened_out_person_stays_approved_whatever_is_judged_later(study, arrive, researcher, mercy):
    person = arrive("p").guess()
    before = payments()["p"]
    if mercy == "retire":
        for response in person.enrolment.responses.all():
            set_retired(response.question, True)
    elif mercy == "threshold":
        command("options", "study", "accuracy_threshold=0")
    else:
        overrule(person.enrolment, "trusted", "our labels were wrong", None)
    for _ in range(2):  # the second time, they have been let back in
        assert payments()["p"] | {"standing": ""} == before | {"standing": ""}
        assert (listed(researcher, "approve"), listed(researcher, "bonuses")) == (["p"], [])
        assert person.open_page()["trials"]

    assert (person.answer().stop().ending, person.code) == ("left_early", before["code"])
    assert [ending.how for ending in Ending.objects.all()] == ["screened_out", "left_early"]
    assert (sums("p")[3], listed(researcher, "approve")) == ("0.50", ["p"])


def test_nobody_is_approved_or_paid_for_no_answers(study, arrive, researcher):
    voider = arrive("voider")
    while not voider.ending:
        void(voider, "hidden")
    stopper, waiter = arrive("stopper").stop(), arrive("waiter")
    command("state", "study", "closed")
    waiter.send()
    assert [each.ending for each in (voider, stopper, waiter)] == ["technical_failure", "left_early", "study_closed"]
    assert study.completion_code not in {row["code"] for row in payments().values()}
    assert {row["owed"] for row in payments().values()} == {"0.00"}
    assert listed(researcher, "approve") == listed(researcher, "bonuses") == []


def test_with_no_set_length_stopping_finishes_only_after_the_first_questions(study, arrive):
    command("options", "study", "questions_per_person=")
    assert [arrive(f"p{count}").answer(count).stop().ending for count in (3, 4)] == ["left_early", "finished"]


def test_a_dropout_who_comes_back_to_a_full_study_has_not_finished(study, arrive, clock):
    command("options", "study", "answers_per_question=1", "questions_per_person=30")
    (dropout := arrive("dropout").answer(11)).walk_away()
    for number in range(20):
        if study.questions.filter(open_slots__gt=0).exists():
            arrive(f"p{number}").finish()
    study.questions.update(gold=False)
    clock.move(3600)
    dropout.open_page()
    assert (dropout.ending, dropout.code) == ("study_full", study.return_codes["study_full"])


def test_closing_settles_everyone_and_late_answers_add_an_entry(study, arrive, researcher):
    (away := arrive("away").answer(2)).walk_away()
    working = arrive("working").answer(3)
    waiting = working.report(working.trials[0])
    assert listed(researcher, "bonuses") == []
    command("state", "study", "closed")
    assert listed(researcher, "bonuses") == ["away,0.10", "working,0.15"]
    assert payments()["working"]["standing"] == "provisional"

    news = researcher.get(
        "/api/v1/trials", {"sitting": working.sitting}, headers={"Authorization": f"Annotator {working.token}"}
    )
    assert news.json() == {"has_news": True}
    for _ in range(2):
        working.send(waiting)
        away.open_page()
    assert (working.ending, away.ending, Ending.objects.count()) == ("study_closed", "study_closed", 2)
    assert [entry.answers for entry in working.enrolment.ledger.all()] == [3, 1]
    assert listed(researcher, "bonuses") == ["away,0.10", "working,0.20"]
    assert listed(researcher, "approve") == []


def test_someone_whose_last_answer_was_on_its_way_at_the_closing_has_finished(study, arrive):
    person = arrive("p").answer(11)
    command("state", "study", "closed")
    assert (person.answer().ending, person.code) == ("finished", study.completion_code)


@pytest.mark.parametrize("was_paid", [False, True])
def test_someone_cut_off_goes_on_when_it_reopens_and_gets_one_sum(study, arrive, researcher, was_paid):
    command("options", "study", "reward=2")
    person = arrive("p").answer(6)
    command("state", "study", "closed")
    if was_paid:
        researcher.post("/studies/study/payments/lists/", {"kind": "bonuses"})
        researcher.post(f"/studies/study/payments/lists/{study.payouts.get().pk}/", {"action": "paid"})
    command("state", "study", "open")
    person.open_page()
    assert person.finish().ending == "finished"
    expected = (study.return_codes["study_closed"], [], ["p,1.70"]) if was_paid else (study.completion_code, ["p"], [])
    assert (person.code, listed(researcher, "approve"), listed(researcher, "bonuses")) == expected


def test_a_later_change_of_codes_or_platform_rewrites_nothing(study, arrive, researcher):
    person = arrive("p").finish()
    command("options", "study", "completion_code=NEW", "recruiting=link")
    assert person.open_page()["completion"]["code"] == payments()["p"]["code"] == study.completion_code != "NEW"
    assert "Approvals on Prolific" in researcher.get("/studies/study/payments/").text


def test_a_study_that_was_launched_with_two_codes_keeps_them(study, arrive, researcher):
    Study.objects.update(return_codes={})
    assert arrive("p").answer(2).stop().code == study.screened_out_code
    assert (listed(researcher, "approve"), listed(researcher, "bonuses")) == ([], ["p,0.10"])


def test_those_who_decline_or_find_no_place_are_only_counted(study, arrive, client):
    def visit(name="new", **body):
        link = {"PROLIFIC_PID": name, "SESSION_ID": "another"}
        body = {"consent": False, "key": "b" * 32, "link": link} | body
        return client.post(study.enrol_path, body, "application/json").json()["completion"]["code"]

    arrive("finisher").finish()
    assert visit(declines=True) == study.return_codes["no_consent"]
    assert visit("finisher") == visit("finisher", consent=True) == study.return_codes["study_full"]
    command("state", "study", "paused")
    assert visit() == study.return_codes["study_closed"]
    assert dict(study.turned_away.values_list("how", "visits")) == {"no_consent": 1, "study_full": 2, "study_closed": 1}
    assert study.enrolments.count() == 1


def test_photos_that_never_load_are_not_used_up(study, arrive):
    person = arrive("p")
    for _ in range(20):
        void(person, "load_failed")
    assert Sighting.objects.count() == 3
    assert (person.finish().ending, person.enrolment.answers) == ("finished", 12)
    audit(study)


def test_one_broken_photo_does_not_come_back_for_ever(study, arrive):
    command("options", "study", "questions_per_person=")
    person, broken = arrive("p"), study.gold_images().first()
    for _ in range(60):
        if person.trials and person.enrolment.trials.filter(token=person.trials[0], question__image=broken).exists():
            person.send({"trial": person.trials[0], "void": "load_failed"})
        elif person.trials:
            person.answer()
    assert (person.ending, person.enrolment.answers) == ("finished", 39)


def test_leases_that_were_taken_back_unshown_free_their_photos(study, arrive):
    person = arrive("p").answer(4)
    held = person.trials
    person.walk_away()
    person.send()
    assert not set(held) & set(person.trials)
    person.send(unstarted=[*held, *person.trials])
    assert Sighting.objects.count() == 4 + 3
    audit(study)
