"""The flow in Firefox. Unlike Playwright's pages, its windows really gain and lose focus, so that is tested here."""

import pytest

from tests.support.firefox import firefox_page
from tests.support.needs import program
from tests.support.participant import Participant
from tests.support.server import wait_until
from tests.support.studies import audit

pytestmark = pytest.mark.database_free


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_page(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")) as page:
        yield page


def test_the_whole_path_runs_on_the_fallback_clock(firefox, server, new_study):
    study = new_study(practice_questions=1, questions_per_person=5, block_size=4)
    firefox.goto(server.url + study.participant_path)
    person = Participant(firefox).consent()
    assert person.finish() == person.enrolment.code
    assert person.screens_met == ["instructions", "feedback", "practice-over", "break"]
    assert (
        list(person.enrolment.responses.graded().values_list("onset_method", "correct")) == [("second-frame", True)] * 6
    )


@pytest.mark.parametrize(("other", "reasons"), [("tab", {"hidden", "blurred"}), ("window", {"blurred"})])
def test_looking_elsewhere_voids_the_trial(firefox, server, new_study, other, reasons):
    study = new_study(questions_per_person=12)
    firefox.goto(server.url + study.participant_path)
    person = Participant(firefox).consent()
    person.answer(3)
    trial = person.see_image()
    firefox.visit_another(other)
    person.wait_for_screen("voided")

    voided = wait_until(person.enrolment.trials.filter(state="void").first)
    assert voided == trial
    assert voided.void_reason in reasons
    assert voided.question.open_slots == voided.question.quota
    assert person.answer().question.image != trial.question.image
    audit(study)
