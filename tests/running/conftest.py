"""The server shares the tests' database, so tests set up and look in with the ORM. Each uses studies of its own."""

import os
import random
import shutil
from urllib.parse import urlsplit

import pytest
from django.core.management import call_command
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from howhard.accounts.models import User
from tests.support.needs import program
from tests.support.participant import Participant
from tests.support.prolific import Prolific
from tests.support.server import PATIENCE_SECONDS, serving
from tests.support.studies import make_study

PASSWORD = "correct-horse-battery"
expect.set_options(timeout=1000 * PATIENCE_SECONDS)


@pytest.fixture(scope="package")
def prolific():
    with Prolific() as stand_in:
        yield stand_in


@pytest.fixture(scope="package")
def server(django_db_setup, django_db_blocker, tmp_path_factory, prolific):
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        database_url = f"sqlite:///{name}"
    else:
        database_url = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    with django_db_blocker.unblock(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright's synchronous API keeps an event loop running
        environment = os.environ | {"DATABASE_URL": database_url, "HOWHARD_PROLIFIC_URL": prolific.url}
        with serving(tmp_path_factory.mktemp("server"), environment) as running:
            running.get("/healthz")
            yield running
        call_command("flush", interactive=False)


@pytest.fixture
def new_study(server):
    """Short by default: no practice, 3 qualifying questions, and 8 questions a person."""

    def make(**options):
        slug = f"s{random.randbytes(4).hex()}"  # seeded for each test; the pictures and questions follow from it
        short = {"images": 24, "practice_questions": 0, "qualifying_questions": 3, "questions_per_person": 8}
        return make_study(slug, salt=slug, **short | options)

    return make


@pytest.fixture(scope="package")
def playwright(server):
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="package")
def launch_options():
    executable = program("chromium", "chromium-browser", "google-chrome")
    return {"executable_path": executable, "args": ["--disable-background-networking"]}


@pytest.fixture(scope="package")
def browser(playwright, launch_options):
    # The same engine, without the tabs and toolbars that take most of the time of opening a page.
    executable = shutil.which("chromium-headless-shell") or launch_options["executable_path"]
    with playwright.chromium.launch(**launch_options | {"executable_path": executable}) as running:
        yield running


@pytest.fixture
def new_page(browser, server):
    """Each page is another device. A script error, or a breach of the Content-Security-Policy, fails the test."""
    contexts, faults = [], []

    def make(**options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        contexts[-1].set_default_timeout(1000 * PATIENCE_SECONDS)
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def join(new_page):
    def join_study(study, query="", kind=Participant, **options):
        page = new_page(**options)
        page.goto(study.participant_path + query)
        return kind(page).consent()

    return join_study


@pytest.fixture
def sign_in(new_page):
    def signed_in_page(admin=False):
        user = User.objects.create_user(
            f"u{random.randbytes(4).hex()}", password=PASSWORD, is_staff=admin, is_superuser=admin
        )
        page = new_page()
        page.goto("/")
        page.get_by_label("Username").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Studies", exact=True).wait_for()
        return page

    return signed_in_page
