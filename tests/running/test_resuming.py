"""No participant loses work: outages, reloads, blocked cookies and second devices."""

import json

import pytest
from playwright.sync_api import Error

from annotation.models import Annotator
from tests.support.participant import Participant
from tests.support.server import PATIENCE_SECONDS, wait_until
from tests.support.studies import audit, command

pytestmark = pytest.mark.database_free  # these test the page; test_crowd.py sends the server the same mishaps
EXCHANGES = "**/api/v1/trials"


def test_answers_queue_through_an_outage_and_the_code_waits_for_them(new_study, join):
    study = new_study(questions_per_person=6)
    person = join(study)
    person.answer(3)
    person.advance()
    person.wait_for_images(6)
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
    person.wait_for('Object.keys(localStorage).every((key) => !key.includes(":report:"))')
    assert sent == [str(trial.token)] * 3
    assert person.enrolment.responses.count() == 1


def test_unsent_answers_outlive_the_tab(new_study, join):
    study = new_study()
    person = join(study)
    person.advance()
    person.wait_for_images(3)
    person.page.context.set_offline(True)
    person.answer(2)
    enrolment, context = person.enrolment, person.page.context
    person.page.evaluate("() => { fetch = () => new Promise(() => {}) }")  # a closing page is online for a moment
    person.page.goto("about:blank")
    person.page.close()
    assert enrolment.responses.count() == 0

    context.set_offline(False)
    page = context.new_page()
    page.goto(study.participant_path)
    page.get_by_role("button", name="That was me").click()
    Participant(page).wait_for_screen("instructions")
    assert not enrolment.trials.filter(state="void").exists()
    assert enrolment.responses.count() == 2
    assert study.enrolments.count() == 1


@pytest.fixture
def page_without_cookies(playwright, launch_options, server, tmp_path):
    """Chromium's own "block all cookies", which also makes localStorage throw."""
    (tmp_path / "Default").mkdir()
    preferences = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    (tmp_path / "Default" / "Preferences").write_text(json.dumps(preferences))
    with playwright.chromium.launch_persistent_context(tmp_path, base_url=server.url, **launch_options) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def test_with_cookies_blocked_a_reload_resumes_and_loses_nothing(new_study, page_without_cookies):
    study, page = new_study(questions_per_person=5), page_without_cookies
    page.goto(study.participant_path)
    assert page.evaluate("() => { try { localStorage.length } catch (error) { return error.name } }") == "SecurityError"
    person = Participant(page).consent()
    person.advance()
    page.reload()
    person.advance()
    assert not person.enrolment.trials.filter(state="void").exists()
    person.wait_for_images(3)

    page.context.set_offline(True)
    person.answer(2)
    enrolment, given = person.enrolment, page.url
    with pytest.raises(Error, match="ERR_INTERNET_DISCONNECTED"):
        page.reload()
    assert enrolment.responses.count() == 0
    page.context.set_offline(False)
    page.goto("about:blank")  # so that nothing but the address is left
    page.goto(given)
    person.wait_for_screen("instructions")
    assert enrolment.responses.count() == 2
    person.finish()
    assert (study.enrolments.count(), person.enrolment.answers) == (1, 5)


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
    assert late.enrolment.responses.graded().get(trial=late).correct
    assert (study.enrolments.count(), second.enrolment.answers) == (1, 9)  # the late answer is kept as well
    audit(study)


def test_opening_the_link_or_declining_uses_nothing_up(new_study, new_page):
    study, page = new_study(), new_page()
    annotators = Annotator.objects.count()
    page.request.head(study.participant_path)
    page.goto(study.participant_path)
    page.get_by_role("button", name="No, thank you").click()
    page.get_by_text("Nothing about you was recorded").wait_for()
    assert (Annotator.objects.count(), study.enrolments.count()) == (annotators, 0)
    assert not study.questions.filter(trials__isnull=False).exists()


def test_the_researchers_preview_never_counts(new_study, sign_in):
    study, page = new_study(practice_questions=1, state="draft"), sign_in(admin=True)
    page.goto(f"{study.participant_path}?utm_source=mail")
    person = Participant(page).consent()
    answered = 0
    while person.advance():
        page.keyboard.press("Space")
        page.locator("#stage img").wait_for()
        person.wait_for_frames()
        person.decide_and_answer(True)
        answered += 1
    assert (answered, person.text("#end .code")) == (9, "PREVIEW")
    assert "feedback" in person.screens_met
    assert not study.enrolments.exists()
    assert not study.questions.filter(trials__isnull=False).exists()


def test_someone_who_stops_at_a_break_gets_a_code_and_the_next_person_starts_afresh(new_study, join):
    study = new_study(block_size=4)
    first = join(study)
    first.answer(4)
    first.wait_for_screen("break")
    first.page.get_by_role("button", name="Stop here").click()
    first.wait_for_screen("end")
    enrolment = first.enrolment
    assert (first.text("#end .code"), enrolment.ending.how, enrolment.answers) == (enrolment.code, "left_early", 4)
    audit(study)

    first.page.goto(study.participant_path)
    first.page.get_by_role("button", name="I am someone else").click()
    assert first.consent().enrolment != enrolment


@pytest.mark.parametrize(("first_key", "change"), [("", "renew_link_key=true"), ("old", "link_key=")])
def test_a_personal_link_outlives_the_key_and_the_old_link_admits_nobody(new_study, join, new_page, first_key, change):
    study = new_study(link_key=first_key)
    person = join(study)
    person.answer(1)
    command("options", study.slug, change)
    person.answer(1)
    wait_until(lambda: person.enrolment.answers == 2)
    person.page.reload()
    person.answer(1)
    wait_until(lambda: person.enrolment.answers == 3)

    newcomer = new_page()
    for fragment in ("", "#" + "a" * 32):
        newcomer.goto("about:blank")
        newcomer.goto(study.participant_path + fragment)
        newcomer.get_by_text("There is no study at this address").wait_for()

    other_device = Participant(new_page())
    other_device.page.goto(person.page.url)
    assert other_device.finish() == person.enrolment.code
    assert "needs JavaScript" not in other_device.text("body")
    assert study.enrolments.get().answers == 8
    audit(study)


def test_a_personal_link_outlives_a_change_of_platform(new_study, join):
    study = new_study()
    person = join(study)
    study.recruiting = "prolific"
    study.save()
    person.page.reload()
    assert person.finish() == person.enrolment.code
