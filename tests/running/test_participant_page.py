"""What a thumb, a pinch or an old browser does to the participant's page."""

import pytest
from playwright.sync_api import expect

from annotation.collecting.rounds import invite
from annotation.models import Response, Sighting
from tests.support.participant import IMAGE_SHOWS, READY, Participant
from tests.support.server import wait_until
from tests.support.studies import audit, command

pytestmark = pytest.mark.database_free
PHONE = {"has_touch": True, "is_mobile": True, "viewport": {"width": 375, "height": 700}}
# From inside the page, so that a busy machine cannot make the second tap late.
WHAT_A_SECOND_TAP_MEETS = """(screen) => {
  window.met = null;
  new MutationObserver(() => {
    const box = document.querySelector(`#${screen} button`).getBoundingClientRect();
    if (document.body.dataset.screen === screen) window.met ??= document.elementFromPoint(box.x + 9, box.y + 9).tagName;
  }).observe(document.body, { attributeFilter: ["data-screen"] });
}"""


def test_the_second_half_of_a_double_tap_meets_no_button_and_the_photo_takes_a_tap_at_once(new_study, join):
    person = join(new_study(), **PHONE)
    person.see_image()
    for screen, target in (("answer", "#stage"), ("question", "#answer [value=yes]")):
        person.page.evaluate(WHAT_A_SECOND_TAP_MEETS, screen)
        person.page.tap(target)
        person.wait_for_screen(screen)
        assert person.page.evaluate("window.met") not in (None, "BUTTON")
    person.page.tap("#question .primary")
    person.wait_for(IMAGE_SHOWS)


def test_stop_is_on_every_ready_screen_and_space_presses_the_focused_button(new_study, join):
    person = join(new_study())
    person.answer(1)
    person.advance()
    person.page.focus("#question [value=stop]")
    person.page.keyboard.press("Space")
    person.wait_for_screen("end")
    assert "You have stopped early" in person.text("#end")
    assert (person.enrolment.ending.how, person.enrolment.responses.count()) == ("left_early", 1)
    wait_until(lambda: Sighting.objects.filter(annotator=person.enrolment.annotator).count() == 1)


def test_no_trial_starts_while_the_page_is_pinched(new_study, join):
    person = join(new_study(), **PHONE)
    devtools = person.page.context.new_cdp_session(person.page)
    person.advance()
    devtools.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1.5})
    expect(person.page.locator("#zoomed")).to_be_visible()
    person.page.keyboard.press("Space")
    assert (person.screen, person.page.evaluate(READY)) == ("question", False)

    devtools.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1})
    trial = person.see_image()
    devtools.send("Emulation.setPageScaleFactor", {"pageScaleFactor": 1.5})
    person.wait_for_screen("voided")
    wait_until(person.enrolment.trials.filter(pk=trial.pk, void_reason="zoomed").exists)


def test_space_scrolls_long_instructions_to_their_end_first(new_study, join):
    person = join(new_study(instructions="Read this.\n\n" * 100))
    person.page.keyboard.press("Space")
    person.wait_for("scrollY > 0")
    assert person.screen == "instructions"
    person.page.evaluate("scrollTo(0, 1e6)")
    assert person.advance()


def test_an_idle_page_learns_that_the_study_went_on_elsewhere_or_closed(new_study, join, new_page):
    study = new_study()
    left_open, reading = join(study), join(study)
    left_open.advance()
    (elsewhere := Participant(new_page())).page.goto(left_open.page.url)
    elsewhere.wait_for_screen("instructions")
    left_open.wait_for_screen("elsewhere")
    command("state", study.slug, "closed")
    reading.wait_for_screen("end")
    assert "closed it before you could finish" in reading.text("#end")
    audit(study)


def test_a_reload_keeps_the_notice_that_answers_count_and_the_counter_counts_the_first_questions(new_study, join):
    person = join(new_study(practice_questions=1))
    person.answer(1)
    person.wait_for_screen("feedback")
    person.page.reload()
    person.answer(1)
    assert person.screens_met[-2:] == ["instructions", "practice-over"]
    expect(person.page.locator("#count")).to_have_text("First questions: 1 of 3")


def test_an_event_with_no_time_is_timed_when_it_is_handled(new_study, new_page):
    page = new_page()
    page.add_init_script('Object.defineProperty(Event.prototype, "timeStamp", { get: () => 0 })')
    page.goto(new_study().participant_path)
    person = Participant(page).consent()
    person.looks = True
    assert wait_until(Response.objects.filter(trial=person.answer()).first).rt_ms > 50


def test_a_browser_that_lacks_something_is_told_before_consent(new_study, new_page):
    study, page = new_study(recruiting="prolific"), new_page()
    page.add_init_script("delete AbortSignal.timeout")
    page.goto(f"{study.participant_path}?PROLIFIC_PID=abc")
    expect(page.get_by_text("This browser cannot run the study")).to_be_visible()
    assert page.locator("#unsupported a").get_attribute("href").endswith(study.return_codes["technical_failure"])
    assert page.locator("#consent").is_hidden()


def test_someone_who_is_invited_consents_again_and_ends_with_a_new_code(new_study, join):
    study = new_study(questions_per_person=4)
    person = join(study)
    first_code = person.finish()
    invite(study)
    person.page.reload()
    person.page.get_by_role("button", name="Read about it").click()
    assert person.consent().finish() not in (first_code, "")
    assert (person.enrolment.round, person.enrolment.answers) == (2, 8)
    audit(study)
