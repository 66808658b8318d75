"""What is timed, and what voids a trial. The size of the timing error is a benchmark, not a test."""

import io
import time

import pytest
from PIL import Image

from annotation.models import Response
from annotation.photos import store_original
from tests.support.datasets import encoded
from tests.support.participant import IMAGE_SHOWS, READY, Participant
from tests.support.server import wait_until
from tests.support.studies import audit

pytestmark = pytest.mark.database_free
WITHOUT_ELEMENT_TIMING = 'Object.defineProperty(PerformanceObserver, "supportedEntryTypes", { value: ["navigation"] })'
WATCH_THE_SEARCH = """() => {
  new MutationObserver(() => document.querySelector("#stage img") && (window.inserted = performance.now()))
    .observe(document.getElementById("stage"), { childList: true });
  new PerformanceObserver(() => (window.painted = true)).observe({ type: "element" });
  addEventListener("keydown", (key) => document.querySelector("#stage img") && (window.pressed = key.timeStamp), true);
}"""


def stored(trial):
    return wait_until(Response.objects.filter(trial=trial).first)


def state_of(trial):
    trial.refresh_from_db()
    return trial.state, trial.void_reason


@pytest.mark.parametrize("method", ["element-timing", "second-frame"])
def test_the_time_runs_from_the_image_to_the_decision(new_study, new_page, method):
    page = new_page()
    if method == "second-frame":
        page.add_init_script(WITHOUT_ELEMENT_TIMING)
    page.goto(new_study().participant_path)
    person = Participant(page).consent()
    page.evaluate(WATCH_THE_SEARCH)
    # A busy page handles the key late, which must not lengthen the time.
    page.evaluate('addEventListener("keydown", () => { for (const t = Date.now(); Date.now() - t < 400; ); }, true)')
    trial = person.see_image()
    person.wait_for("window.painted")
    time.sleep(1)
    page.keyboard.press("Space")
    person.wait_for_screen("answer")
    assert not page.evaluate(IMAGE_SHOWS)
    time.sleep(0.5)
    page.keyboard.press("y")

    response = stored(trial)
    # The fixation, the busy page or the Yes would each add 400 ms or more. The bounds allow half of that.
    assert 800 < response.rt_ms < page.evaluate("window.pressed - window.inserted") + 200
    assert (response.onset_method, response.input_device) == (method, "keyboard")
    assert (response.displayed_width, response.displayed_height, response.pixel_ratio) == (96, 72, 1)
    assert 0.1 < response.frame_rate < 1000
    assert 0 < response.timer_resolution_ms < 1
    assert not (response.too_quick or response.impossibly_long)


class Pointing(Participant):
    def press(self, screen, key):
        target = {"y": "[value=yes]", "n": "[value=no]"}.get(key, "" if screen == "stage" else "button")
        self.point(self.page.locator(f"#{screen} {target}").first)

    def point(self, target):
        target.click()


class Touching(Pointing):
    def point(self, target):
        target.tap()


@pytest.mark.parametrize(
    ("kind", "device", "options"),
    [(Pointing, "mouse", {}), (Touching, "touch", {"has_touch": True, "viewport": {"width": 375, "height": 700}})],
)
def test_the_whole_path_works_by_mouse_and_by_touch(new_study, join, kind, device, options):
    person = join(new_study(practice_questions=1, questions_per_person=4), kind=kind, **options)
    person.finish()
    assert list(person.enrolment.responses.graded().values_list("input_device", "correct")) == [(device, True)] * 5


def test_the_press_that_decides_never_answers_too(new_study, join):
    person = join(new_study())
    person.answer()
    person.see_image()
    person.page.keyboard.press("Space")
    person.wait_for_screen("answer")
    box = person.page.locator("#answer [value=yes]").bounding_box()
    person.page.keyboard.press("y")

    person.see_image()
    person.page.mouse.move(box["x"] + 10, box["y"] + 10)
    person.page.mouse.down()
    person.wait_for_screen("answer")
    person.page.mouse.up()
    person.page.wait_for_timeout(200)
    assert person.screen == "answer"


def test_a_held_key_never_answers_or_starts_the_next_trial(new_study, join):
    person = join(new_study())
    keyboard = person.page.keyboard

    def hold(key):
        for _ in range(8):
            keyboard.down(key)  # after the first, Playwright sends these as repeats
            person.page.wait_for_timeout(30)

    person.advance()
    keyboard.down("Space")
    person.wait_for(IMAGE_SHOWS)
    person.wait_for_frames()
    hold("Space")
    assert person.page.evaluate(IMAGE_SHOWS)
    keyboard.down("y")
    person.wait_for_screen("answer")
    hold("y")
    assert person.screen == "answer"
    keyboard.press("n")
    person.wait_for(READY)
    hold("Space")
    keyboard.up("Space")
    assert person.screen == "question"
    assert wait_until(person.enrolment.responses.count) == 1


def test_a_reload_voids_the_trial_on_screen_and_keeps_the_others(new_study, join):
    study = new_study()
    person = join(study)
    person.answer(3)
    trial = person.see_image()
    waiting = set(person.enrolment.trials.filter(state="leased").exclude(pk=trial.pk))
    person.page.reload()
    assert person.see_image() in waiting
    assert state_of(trial)[0] == "void"
    assert person.enrolment.annotator.sightings.filter(content_hash=trial.question.image.content_hash).exists()
    audit(study)


def test_ready_waits_for_the_image_and_few_are_loaded_ahead(new_study, join):
    person = join(new_study(images=40, questions_per_person=20))
    person.wait_for_images(3)
    held = []
    person.page.route("**/trial-images/*", lambda route: held.append(route))
    person.answer(3)
    person.wait_for_screen("question")
    wait_until(lambda: person.screen and len(held) >= 3)  # Playwright calls route handlers only while it is called
    person.page.keyboard.press("Space")
    person.page.wait_for_timeout(600)
    assert person.screen == "question"
    assert person.page.locator("#question button").first.is_disabled()
    assert len(held) == 3
    for route in held:
        route.continue_()
    person.wait_for(READY)


@pytest.mark.parametrize("fault", [{"status": 404}, {"body": b"not a JPEG", "content_type": "image/jpeg"}])
def test_an_image_that_fails_to_load_never_starts_a_trial(new_study, new_page, fault):
    study, page = new_study(), new_page()
    broken = []
    page.route("**/trial-images/*", lambda route: (broken.append(route.request.url), route.fulfill(**fault)), times=1)
    page.goto(study.participant_path)
    person = Participant(page).consent()
    person.finish()
    trial = person.enrolment.trials.get(token=broken[0].split("/")[-1].removesuffix(".jpg"))
    assert state_of(trial) == ("void", "load_failed")
    assert person.enrolment.answers == 8


def test_a_24_megapixel_original_arrives_as_a_small_copy_without_exif(new_study, join):
    study = new_study()
    exif = Image.Exif()
    exif[0x010F] = "A camera's maker"
    huge = encoded(Image.linear_gradient("L").resize((6000, 4000)), exif=exif)
    for number, image in enumerate(study.gold_images()):
        image.content_hash = f"{study.pk:032x}{number:032x}"
        image.save()
        store_original(image.content_hash, huge)
    person = join(study, viewport={"width": 1000, "height": 800})
    trial = person.see_image()
    copy = Image.open(io.BytesIO(person.page.request.get(f"/trial-images/{trial.token}.jpg").body()))
    assert (copy.size, dict(copy.getexif())) == ((1280, 853), {})
    person.decide_and_answer(True)
    assert (stored(trial).displayed_width, round(stored(trial).displayed_height)) == (1000, 666)


def test_a_tab_that_is_hidden_without_losing_focus_voids_the_trial(new_study, join):
    """As when a phone's screen locks. No driver can do that to a page, so its signal is sent by hand."""
    person = join(new_study())
    trial = person.see_image()
    person.page.evaluate('document.dispatchEvent(new Event("visibilitychange"))')
    person.wait_for_screen("voided")
    wait_until(lambda: state_of(trial) == ("void", "hidden"))
    assert not person.enrolment.responses.exists()
