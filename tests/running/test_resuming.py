"""No participant loses work: outages, reloads, blocked cookies and second devices."""

import json

import pytest

from annotation.models import Annotator
from tests.support.participant import Participant
from tests.support.server import wait_until
from tests.support.studies import audit

EXCHANGES = "**/api/v1/trials"


def test_answers_queue_through_an_outage_and_the_code_waits_for_them(new_study, join):
    study = new_study(questions_per_person=6)
    person = join(study)
    person.answer(3)
    person.advance()
    person.page.wait_for_timeout(300)  # for the last three images to arrive
    person.page.context.set_offline(True)
    person.answer(3)
    person.page.locator("#offline").wait_for()
    assert (person.screen, person.text("#end .code"), person.enrolment.responses.count()) == ("waiting", "", 3)

    person.page.context.set_offline(False)
    person.wait_for_screen("end")
    assert person.enrolment.responses.count() == 6
    assert person.page.locator("#offline").is_hidden()
    audit(study)


def test_an_answer_whose_receipt_was_lost_is_sent_again_and_stored_once(new_study, join):
    person = join(new_study())
    person.advance()
    sent = []

    def lose_the_first_replies(route):
        sent.extend(report["trial"] for report in route.request.post_data_json["reports"])
        response = route.fetch()
        route.abort() if len(sent) < 3 else route.fulfill(response=response)

    person.page.route(EXCHANGES, lose_the_first_replies)
    trial = person.answer()
    person.wait_for("history.state.outbox.length === 0")
    assert sent == [str(trial.token)] * 3
    assert person.enrolment.responses.count() == 1


def test_unsent_answers_outlive_the_tab(new_study, join):
    study = new_study()
    person = join(study)
    person.advance()
    person.page.route(EXCHANGES, lambda route: route.abort())
    person.answer(2)
    enrolment, context = person.enrolment, person.page.context
    person.page.close()
    assert enrolment.responses.count() == 0

    page = context.new_page()
    page.goto(study.participant_path)
    Participant(page).wait_for_screen("instructions")
    assert enrolment.responses.count() == 2
    assert study.enrolments.count() == 1


@pytest.fixture
def page_without_cookies(playwright, launch_options, server, tmp_path):
    """Chromium's own "block all cookies", which also makes localStorage throw."""
    (tmp_path / "Default").mkdir()
    preferences = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(preferences))
    with playwright.chromium.launch_persistent_context(tmp_path, base_url=server.url, **launch_options) as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def test_with_cookies_blocked_a_reload_resumes_and_loses_nothing(new_study, page_without_cookies):
    study, page = new_study(questions_per_person=5), page_without_cookies
    page.goto(study.participant_path)
    assert page.evaluate("() => { try { localStorage.length } catch (error) { return error.name } }") == "SecurityError"
    person = Participant(page).consent()
    person.advance()
    page.route(EXCHANGES, lambda route: route.abort())
    person.answer(2)
    page.reload()
    page.locator("#offline").wait_for()
    assert person.enrolment.responses.count() == 0
    page.unroute(EXCHANGES)
    person.finish()
    assert (study.enrolments.count(), person.enrolment.answers) == (1, 5)
    assert not person.enrolment.trials.filter(state="void").exists()


def test_the_personal_link_resumes_on_another_device(new_study, join, new_page):
    study = new_study()
    first = join(study)
    first.answer(4)
    wait_until(lambda: first.enrolment.answers == 4)
    late = first.see_image()

    second = Participant(new_page())
    second.page.goto(first.page.url)
    second.answer()
    wait_until(lambda: second.enrolment.answers == 5)
    first.decide_and_answer(late.question.true_answer)
    first.wait_for_screen("elsewhere")
    second.finish()
    assert late.response.correct
    assert (study.enrolments.count(), second.enrolment.answers) == (1, 9)  # the late answer is kept as well
    audit(study)


def test_opening_the_link_or_declining_uses_nothing_up(new_study, new_page):
    study, page = new_study(), new_page()
    annotators = Annotator.objects.count()
    page.request.head(study.participant_path)
    page.goto(study.participant_path)
    page.get_by_role("button", name="No, thank you").click()
    page.get_by_text("Nothing was recorded").wait_for()
    assert (Annotator.objects.count(), study.enrolments.count()) == (annotators, 0)
    assert not study.questions.filter(trials__isnull=False).exists()


def test_the_researchers_preview_never_counts(new_study, sign_in):
    study, page = new_study(practice_questions=1, state="draft"), sign_in(admin=True)
    page.goto(study.participant_path)
    person = Participant(page).consent()
    answered = 0
    while person.advance():
        page.keyboard.press("Space")
        page.locator("#stage img").wait_for()
        page.wait_for_timeout(150)
        person.decide_and_answer(True)
        answered += 1
    assert (answered, person.text("#end .code")) == (9, "PREVIEW")
    assert "feedback" in person.screens_met
    assert not study.enrolments.exists()
    assert not study.questions.filter(trials__isnull=False).exists()
