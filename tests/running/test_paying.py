"""A researcher publishes and pays in a browser, with a real worker and a stand-in for Prolific."""

from decimal import Decimal

from playwright.sync_api import expect

from tests.support.annotators import ApiAnnotator
from tests.support.pay import payments
from tests.support.prolific import TOKEN


def test_from_a_token_to_everyone_paid_once_though_the_connection_drops(new_study, sign_in, server, prolific):
    study = new_study(recruiting="prolific", reward="0.50", currency="GBP", hourly_rate=3600, questions_per_person=6)
    page = sign_in(admin=True)

    def press(name):
        page.get_by_role("button", name=name).click()

    def read_records():
        page.goto(f"{study.get_absolute_url()}prolific/")
        press("Read Prolific")
        expect(page.locator("[data-job]")).to_have_count(0)
        page.get_by_role("link", name="Payments").first.click()

    page.goto(f"{study.get_absolute_url()}prolific/")
    page.get_by_label("Prolific API token").fill(TOKEN)
    press("Store it")
    press("Save the draft")
    press("Publish on Prolific")
    expect(page.get_by_role("heading", name="On Prolific: active")).to_be_visible()

    finisher, leaver = (ApiAnnotator(study, link=prolific.start_submission(name), post=server.post) for name in "ab")
    leaver.answer(2).send(stop=True)
    prolific.enter_code("a", finisher.finish().code.lower())  # mistyped, so it awaits review
    prolific.submission_of("b")["status"] = "RETURNED"
    read_records()
    press("Approve 1 on Prolific")
    press("See Prolific")
    prolific.faults["POST bulk-bonus"] = "drop"
    press("GBP now")
    expect(page.locator("[data-job]")).to_have_count(0)
    read_records()
    expect(page.locator("#owed")).to_contain_text("0.00")
    assert {name: 100 * Decimal(row["due"]) for name, row in payments(study.slug).items()} == prolific.received
    assert sum("/pay/" in request for request in prolific.requests) == 1
