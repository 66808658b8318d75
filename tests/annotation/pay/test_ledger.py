"""What is earned, due, paid and owed."""

import re
from decimal import Decimal

import pytest

from annotation.collecting.gold_editing import set_retired
from annotation.models import LedgerEntry, Study
from annotation.studies.planning import make_plan, usual_assumptions
from howhard.errors import HowhardError
from tests.support.annotators import ApiAnnotator
from tests.support.pay import listed, payments, sums
from tests.support.studies import command


def prepare(client, study, kind):
    client.post("/studies/study/payments/lists/", {"kind": kind})
    return f"/studies/study/payments/lists/{study.payouts.first().pk}/"


def test_time_is_paid_only_with_answers_and_up_to_its_caps(study, arrive, clock):
    command("options", "study", "block_size=5")
    person = arrive("p")

    def earns(seconds_away, reloads=0):
        before = Decimal(sums("p")[1])
        for _ in range(reloads):
            clock.move(500)
            person.open_page()
        clock.move(seconds_away)
        assert Decimal(sums("p")[1]) == before
        person.answer()
        return round(100 * (Decimal(sums("p")[1]) - before))

    assert earns(590) == 180 + 11  # the instructions
    assert [earns(0), earns(590), earns(0, reloads=3)] == [5, 11, 11]
    assert earns(-7200) == 1  # the clock was set back
    assert [earns(590), earns(590)] == [120 + 11, 11]  # a break
    clock.move(3600)
    before = person.enrolment.active_seconds
    person.send(*(person.report(trial, rt_ms=60_000) for trial in person.trials[:2]))  # after an outage
    assert person.enrolment.active_seconds - before == 2 * 30


def test_a_new_rate_or_reward_applies_only_to_later_arrivals(study, arrive):
    early = arrive("early")
    command("options", "study", "hourly_rate=72", "reward=5")
    early.finish()
    arrive("late").finish()
    assert [sums(name) for name in ("early", "late")] == [
        ("finished", "0.60", "0.00", "0.60"),
        ("finished", "1.20", "0.00", "5.00"),
    ]
    with pytest.raises(HowhardError, match="taken part for GBP"):
        command("options", "study", "currency=usd")


def test_with_no_reward_set_no_bonus_list_can_pay_it_twice(study, arrive, researcher):
    Study.objects.update(reward=None)
    arrive("p").finish()
    assert "set the option reward" in researcher.get("/studies/study/payments/bonuses.csv", follow=True).text
    researcher.post("/studies/study/payments/lists/", {"kind": "approve"})
    assert not study.payouts.exists()
    for reward in ("0.45", "0.20"):  # the second is for later arrivals
        command("options", "study", f"reward={reward}")
        assert listed(researcher, "bonuses") == ["p,0.15"]


def test_a_mistyped_reward_can_be_corrected(study, arrive, researcher):
    command("options", "study", "reward=50")
    arrive("p").finish()
    researcher.post(approvals := prepare(researcher, study, "approve"), {"action": "paid"})
    command("options", "study", "reward=0.50")
    assert "take back" in researcher.post("/studies/study/payments/reward/", {"mistaken": 50}, follow=True).text
    researcher.post(approvals, {"action": "take-back"})
    researcher.post("/studies/study/payments/reward/", {"mistaken": 50})
    assert (sums("p")[2:], listed(researcher, "bonuses")) == (("0.00", "0.60"), ["p,0.10"])


def test_each_study_on_prolific_has_its_own_list(study, arrive, researcher):
    for name, there in (("p", "a"), ("q", "b"), ("r", "a")):
        arrive(name, link={"PROLIFIC_PID": name, "STUDY_ID": there}).finish()
    for expected in (b"p\nr\n", b"q\n"):
        path = prepare(researcher, study, "approve")
        assert b"".join(researcher.get(path).streaming_content) == expected
        researcher.post(path, {"action": "paid"})


@pytest.mark.parametrize(("said", "paid", "bonus"), [("approved", "0.50", "p,0.10"), ("returned", "0.00", "p,0.60")])
def test_the_researcher_is_asked_about_someone_who_may_have_returned(study, arrive, researcher, said, paid, bonus):
    person = arrive("p").answer(6)
    for state in ("closed", "open"):
        command("state", "study", state)
        person.open_page()
    person.finish()
    path = prepare(researcher, study, "approve")
    assert "could approve p" in researcher.post(path, {"action": "paid"}, follow=True).text
    researcher.post(path, {"action": "paid", f"submission-{person.enrolment.pk}": said})
    assert (sums("p")[2], listed(researcher, "approve"), listed(researcher, "bonuses")) == (paid, [], [bonus])


def test_a_list_records_what_it_held_once_and_can_be_taken_back(study, arrive, researcher):
    arrive("first").finish()
    approvals, bonuses = (prepare(researcher, study, kind) for kind in ("approve", "bonuses"))
    arrive("second").finish()
    assert b"".join(researcher.get(bonuses).streaming_content) == b"first,0.10\n"
    assert "still open" in researcher.post("/studies/study/payments/lists/", {"kind": "bonuses"}, follow=True).text
    for path in (approvals, bonuses, bonuses):
        researcher.post(path, {"action": "paid"})
    assert (sums("first")[2:], sums("second")[2:]) == (("0.60", "0.00"), ("0.00", "0.60"))
    assert (listed(researcher, "approve"), listed(researcher, "bonuses")) == (["second"], ["second,0.10"])

    for _ in range(2):
        researcher.post(approvals, {"action": "take-back"})
    assert (sums("first")[2:], listed(researcher, "approve")) == (("0.10", "0.50"), ["first", "second"])
    researcher.post(prepare(researcher, study, "approve"), {"action": "discard"})
    assert listed(researcher, "approve") == ["first", "second"]


def test_people_on_a_plain_link_are_paid_by_their_codes(study, researcher):
    command("options", "study", "recruiting=link")
    person = ApiAnnotator(study).finish()
    pseudonym = person.enrolment.annotator.pseudonym
    assert listed(researcher, "direct")[1] == f"{pseudonym},,{person.code},0.50"
    researcher.post(prepare(researcher, study, "direct"), {"action": "paid"})
    assert (sums("")[2:], listed(researcher, "direct")[1:], listed(researcher, "approve")) == (("0.50", "0.00"), [], [])


def test_what_was_paid_can_be_corrected_and_saying_it_twice_changes_nothing(study, arrive, researcher):
    path = f"/studies/study/annotators/{arrive('p').finish().enrolment.pk}/paid/"
    for total, submission, lists in [
        *[("0.55", "approved", ([], ["p,0.05"]))] * 2,
        *[("0.05", "returned", ([], ["p,0.55"]))] * 2,
        ("0.10", "", (["p"], [])),
        ("0", "", (["p"], ["p,0.10"])),
    ]:
        researcher.post(path, {"total": total, "submission": submission})
        assert Decimal(sums("p")[2]) == Decimal(total)
        assert (listed(researcher, "approve"), listed(researcher, "bonuses")) == lists


def test_retiring_a_question_changes_no_pay_record(study, arrive):
    person = arrive("p").finish()
    before = payments()
    set_retired(person.enrolment.responses.first().question, True)
    command("export", "study", "questions")
    assert (person.enrolment.answers, payments()) == (11, before)


def test_erasing_warns_of_money_owed_and_keeps_a_row_that_names_nobody(study, arrive, researcher):
    people = [arrive("guesser").guess().enrolment, arrive("unfinished").answer(3).enrolment]
    owed = [row["owed"] for row in payments().values()]
    open_list = prepare(researcher, study, "approve")
    for person, amount in zip(people, owed, strict=True):
        path, form = f"/studies/study/annotators/{person.pk}/", {"confirm": person.annotator.pseudonym}
        assert f"still owed {amount} GBP" in researcher.get(path).text
        if person.ending:
            assert "on a list of payments" in researcher.post(f"{path}erase/", form, follow=True).text
            researcher.post(open_list, {"action": "discard"})
        assert f"still owed {amount}" in researcher.post(f"{path}erase/", form, follow=True).text
    text = command("export", "study", "payments")[0]
    assert (
        [re.search(r"^,,,,erased,,.*,([\d.]+),GBP", line)[1] for line in text.splitlines()[1:]]
        == owed
        == ["0.50", "0.15"]
    )
    assert not LedgerEntry.objects.exclude(enrolment=None).exists()
    assert "0.65 was still owed" in researcher.get("/studies/study/payments/").text
    assert listed(researcher, "approve") == listed(researcher, "bonuses") == []


def test_the_planner_counts_rewards_fees_and_vat_and_knows_the_minimum(study, researcher):
    command("options", "study", "reward=2", "hourly_rate=12")
    study.refresh_from_db()
    plan = make_plan(study, usual_assumptions(study))
    assert plan.cost == pytest.approx(plan.people * 2 * 1.428)  # the stopped are approved in full
    with_vat = researcher.get("/studies/study/planner/", {"vat": 0.2})
    assert with_vat.context["plan"].cost == pytest.approx(plan.people * 2 * (1 + 0.428 * 1.2))
    assert "minimum pay" not in with_vat.text
    for low in ({"reward": 0.2}, {"hourly_rate": 5.99}):
        assert "minimum pay</strong> of 6 GBP" in researcher.get("/studies/study/planner/", low).text
