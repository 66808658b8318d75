"""A person at a real browser."""

import random

from playwright.sync_api import Error

from annotation.models import Enrolment
from tests.support.server import wait_until

READY = 'document.body.dataset.screen === "question" && !document.querySelector("#question button").disabled'
IMAGE_SHOWS = 'document.querySelector("#stage img") !== null'
SETTLED = f'({READY}) || !["question", "stage", "answer", "waiting", undefined].includes(document.body.dataset.screen)'
PASSED_BY_SPACE = ("instructions", "feedback", "practice-over", "break", "voided")


class Participant:
    """`page` is Playwright's, or anything with its evaluate, click and keyboard.press."""

    looks = False
    """Whether they take long enough over an image for the time to be scored."""

    def __init__(self, page):
        self.page, self.screens_met = page, []

    @property
    def screen(self):
        return self.page.evaluate("document.body.dataset.screen")

    @property
    def enrolment(self):
        return Enrolment.objects.get(token=self.page.evaluate("location.hash")[1:33])

    def text(self, selector):
        return self.page.evaluate(f"document.querySelector({selector!r}).innerText")

    def wait_for(self, expression):
        def holds():
            try:
                return self.page.evaluate(expression)
            except Error as error:
                if "because of a navigation" not in error.message:
                    raise

        wait_until(holds)

    def wait_for_screen(self, name):
        self.wait_for(f'document.body.dataset.screen === "{name}"')

    def wait_for_images(self, count):
        loaded = 'performance.getEntriesByType("resource").filter(({ name }) => name.includes("/trial-images/")).length'
        self.wait_for(f"{loaded} >= {count}")

    def wait_for_frames(self):
        """The page listens for the decision from the frame after the image's."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def consent(self):
        self.wait_for_screen("consent")
        self.wait_for('!document.body.classList.contains("settling")')
        self.page.click("#consent [value=yes]")
        self.wait_for_screen("instructions")
        return self

    def advance(self):
        """Go on to the next Ready button, and say whether there is one."""
        while True:
            self.wait_for(SETTLED)
            if (screen := self.screen) not in PASSED_BY_SPACE:
                return screen == "question"
            self.screens_met.append(screen)
            self.press(screen, "Space")
            self.wait_for(f'document.body.dataset.screen !== "{screen}"')

    def press(self, screen, key):
        self.page.keyboard.press(key)

    def see_image(self):
        """Returns the trial that shows, or None where the study has ended."""
        if not self.advance():
            return None
        token = self.page.evaluate("history.state.unstarted[0]")
        self.press("question", "Space")
        self.wait_for(f'{IMAGE_SHOWS} || document.body.dataset.screen === "end"')
        self.wait_for_frames()
        return self.enrolment.trials.get(token=token) if self.screen == "stage" else None

    def decide_and_answer(self, yes):
        if self.looks:
            self.page.wait_for_timeout(random.uniform(200, 300))
        self.press("stage", "Space")
        self.wait_for_screen("answer")
        self.press("answer", "y" if yes else "n")
        self.wait_for('document.body.dataset.screen !== "answer"')

    def answer(self, count=1, right=True):
        for _ in range(count):
            trial = self.see_image()
            self.decide_and_answer(trial.question.true_answer == right)
        return trial

    def finish(self, right=True):
        """Returns the completion code."""
        while trial := self.see_image():
            self.decide_and_answer(trial.question.true_answer == right)
        assert self.screen == "end"
        return self.text("#end .code")
