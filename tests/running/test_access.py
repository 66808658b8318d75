"""Hostile text and rate limits, as a browser meets them."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from annotation.wording import spoken_name
from howhard.accounts.models import User
from tests.support.hostile import CLASSES, MARKUP, QUERY, TEXT, hostile_study
from tests.support.participant import Participant
from tests.support.routes import RESEARCHER, STUDY, addresses
from tests.support.studies import audit

pytestmark = pytest.mark.database_free
PLANTED = ".planted, .chart a, .chart [style*='font-weight:bold']"


def test_hostile_text_stays_text_on_every_page_and_in_every_chart(sign_in, new_page, tmp_path):
    page = sign_in()
    study = hostile_study(tmp_path, User.objects.latest("pk"))
    shown = {}
    for name, path in addresses(study, STUDY, RESEARCHER):
        head = page.request.head(path, max_redirects=0)
        if head.ok and head.headers["content-type"].startswith("text/html") and "report" not in name:
            page.goto(f"{path}?{urlencode(QUERY)}" if name in ("annotators", "planner", "search") else path)
            expect(page.locator(".chart:not(:has(.plot-container))")).to_have_count(0)
            if name == "search":
                expect(page.locator("#results h2")).to_contain_text(TEXT)
            assert page.locator(PLANTED).count() == 0, path
            shown[name] = page.locator("body").text_content()
            if name == "classes":
                assert set(page.locator(".ytick text").all_text_contents()) >= set(map(spoken_name, CLASSES[1:]))
                assert set(page.locator(".textpoint text").all_text_contents()) == set(map(spoken_name, CLASSES))
            if name == "properties":
                page.evaluate("Plotly.Fx.hover([...document.querySelectorAll('.chart')].at(-1), [{pointNumber: 0}])")
                expect(page.locator(".hovertext")).to_contain_text(TEXT)
    assert len(shown) >= 20
    assert all(
        TEXT in shown[name] for name in ("studies", "study", "gallery", "image", "scores", "annotators", "concept")
    )
    assert f"{MARKUP} proposed" in shown["concepts"]

    page.goto(f"{study.get_absolute_url()}gallery/?{urlencode({'name': TEXT, 'category': TEXT})}")
    expect(page.get_by_label("Id contains")).to_have_value(TEXT)
    assert page.locator(".gallery img").count() > 0 == page.locator(PLANTED).count()

    person = Participant(visitor := new_page())
    visitor.goto(f"{study.participant_path}?{urlencode(QUERY)}")
    person.consent().advance()
    assert [text.strip() for text in visitor.locator(".prose").all_text_contents()] == [study.consent_text, TEXT]
    assert any(spoken_name(name) in person.text("#question h1") for name in CLASSES)
    assert visitor.locator(".planted, #question a").count() == 0


def test_the_policy_stops_a_script_that_gets_into_a_page(browser, server):
    with browser.new_page() as page:
        page.goto(f"{server.url}/login/")
        blocked = page.evaluate("""() => new Promise((resolve) => {
            window.ran = () => resolve("it ran");
            addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
            document.body.insertAdjacentHTML("beforeend", "<img src=x onerror=ran()>");
        })""")
    assert blocked == "script-src-attr"


def test_a_participant_who_is_told_to_wait_gets_in_and_loses_nothing(new_study, new_page):
    study, page, asked = new_study(), new_page(), []

    def refuse_twice(route):
        asked.append(route.request.url)
        if asked.count(route.request.url) in (1, 3):
            body = json.dumps({"detail": "Too many enrolments. Try again in 1 second."})
            route.fulfill(status=429, body=body, content_type="application/json", headers={"Retry-After": "1"})
        else:
            route.continue_()

    page.route("**/api/v1/**", refuse_twice)
    page.goto(study.participant_path)
    person = Participant(page).consent()
    assert person.finish() == person.enrolment.code
    assert sum("/enrol" in url for url in asked) == 4
    assert (study.enrolments.count(), person.enrolment.answers) == (1, 8)
    audit(study)
