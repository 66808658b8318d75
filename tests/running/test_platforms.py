"""Prolific and SONA, against stand-ins that the browser's own router serves: no request leaves this machine."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from annotation.collecting.recruiting import LINK_QUERIES
from tests.support.participant import Participant
from tests.support.server import wait_until

pytestmark = pytest.mark.database_free
PID = "5f1a2b3c4d5e6f7a8b9c0d1e"
CREDIT_URL = "https://school.sona.test/webstudy_credit.aspx?experiment_id=123&credit_token=4e48f9&survey_code=XXXX"


def filled_in(study, **values):
    """The link as a platform makes it from the one that the researcher pasted."""
    query = LINK_QUERIES[study.recruiting]
    for name, value in values.items():
        query = query.replace("{{%" + name + "%}}", value).replace(f"%{name}%", value)
    return query


def go_back(person, platform):
    person.page.route(f"{platform}/**", lambda route: route.fulfill(body="Submission received"))
    person.page.locator("#return a").click()
    person.page.get_by_text("Submission received").wait_for()
    url = urlsplit(person.page.url)
    return url.path, parse_qs(url.query)


def test_prolific_sends_people_in_and_takes_them_back_by_two_codes(new_study, join, new_page):
    study = new_study(recruiting="prolific", questions_per_person=4)
    query = filled_in(study, PROLIFIC_PID=PID, STUDY_ID="study1", SESSION_ID="session1")
    join(study, query).answer(1)

    again = Participant(new_page())  # another device, with the link from Prolific and no consent to give
    again.page.goto(study.participant_path + query)
    assert again.finish() == study.completion_code
    assert study.enrolments.get().platform_ids == {"STUDY_ID": "study1", "SESSION_ID": "session1"}
    assert go_back(again, "https://app.prolific.com") == ("/submissions/complete", {"cc": [study.completion_code]})

    guesser = join(study, filled_in(study, PROLIFIC_PID="a" * 24, STUDY_ID="study1", SESSION_ID="session2"))
    guesser.finish(right=False)
    assert go_back(guesser, "https://app.prolific.com")[1] == {"cc": [study.screened_out_code]}


def test_sona_gets_its_survey_code_back(new_study, join):
    study = new_study(recruiting="sona", sona_credit_url=CREDIT_URL, questions_per_person=4)
    person = join(study, filled_in(study, SURVEY_CODE="40213"))
    person.finish()
    expected = {"experiment_id": ["123"], "credit_token": ["4e48f9"], "survey_code": ["40213"]}
    assert go_back(person, "https://school.sona.test") == ("/webstudy_credit.aspx", expected)


def test_a_survey_code_resumes_only_in_its_own_browser_or_by_the_researchers_word(new_study, join, new_page, sign_in):
    study = new_study(recruiting="sona", sona_credit_url=CREDIT_URL, questions_per_person=4)
    link = study.participant_path + (query := filled_in(study, SURVEY_CODE="40213"))
    person = join(study, query)
    person.answer(1)
    wait_until(lambda: study.enrolments.get().answers == 1)
    person.page.goto(link)
    person.wait_for_screen("instructions")

    elsewhere = Participant(new_page())
    elsewhere.page.goto(link)
    expect(elsewhere.page.locator("#message")).to_contain_text("already been used")

    researcher = sign_in(admin=True)
    researcher.goto(f"{study.get_absolute_url()}annotators/{person.enrolment.pk}/")
    researcher.get_by_text("Show their personal link").click()
    elsewhere.page.goto(researcher.get_by_label("Their personal link").input_value())
    elsewhere.finish()
    assert go_back(elsewhere, "https://school.sona.test")[1]["survey_code"] == ["40213"]
    assert study.enrolments.get().answers == 4


def test_an_unfilled_placeholder_gets_a_helpful_page(new_study, new_page):
    page = new_page()
    for study in (new_study(recruiting="prolific"), new_study(recruiting="sona", sona_credit_url=CREDIT_URL)):
        page.goto(study.participant_path + filled_in(study))
        expect(page.locator("#message")).to_be_visible()
        assert "still holds a placeholder" in page.locator("main").inner_text()
        assert not study.enrolments.exists()
