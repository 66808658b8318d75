"""What 0.1.0 stored opens whole, in mid-study. These tests know no table or module: only pages, files and the API."""

import base64
import json
import time
from collections import Counter

import pytest

from tests.promises.installation import DOWNLOADS, FACTS, FIXTURE, Person, cells, class_in
from tests.support.server import PATIENCE_SECONDS, wait_until

READY = 'document.body.dataset.screen === "question" && !document.querySelector("#question button").disabled'
SETTLED = f'({READY}) || ["instructions", "end", "message", "voided"].includes(document.body.dataset.screen)'
PICTURE_ON_STAGE = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const canvas = document.createElement("canvas");
  canvas.getContext("2d").drawImage(document.querySelector("#stage img"), 0, 0);
  return canvas.toDataURL().split(",")[1];
}"""


def old_report(slug):
    return json.loads((FIXTURE / "exports" / f"{slug}-report.json").read_text())


def keys(value, path=""):
    if path.endswith(".each"):  # by pseudonym, and in 0.1.0 imported people displaced the study's own
        return set()
    if isinstance(value, dict):
        return {f"{path}.{key}" for key in value}.union(*(keys(each, f"{path}.{key}") for key, each in value.items()))
    return set().union(*(keys(each, f"{path}[]") for each in value)) if isinstance(value, list) else set()


@pytest.mark.parametrize("name", [name for name in DOWNLOADS if name.endswith(("responses.csv", "scores.csv"))])
def test_the_old_columns_of_an_export_hold_the_same_values(upgraded, name):
    old = cells((FIXTURE / "exports" / name).read_bytes())
    assert len(old) > 1
    assert [row[: len(old[0])] for row in upgraded.first_downloads[name]] == old


def test_earlier_people_are_unknown_until_the_researcher_says_and_then_owed_what_the_old_lists_held(upgraded):
    old = {
        name: cells((FIXTURE / "exports" / f"pets-{name}.csv").read_bytes())
        for name in ("everyone", "approve", "bonuses")
    }
    people = [row for row in old["everyone"] if row[1] == "prolific"]
    header, *new = upgraded.first_downloads["pets-everyone.csv"]
    assert [row[:6] + row[7:9] for row in new] == [row[:6] + row[7:9] for row in people]
    assert all(
        0 <= int(now[6]) - int(before[6]) <= 1 for now, before in zip(new, people, strict=True)
    )  # one is retired
    assert {(row[header.index("paid")], row[header.index("owed")]) for row in new} == {("unknown", "unknown")}
    assert upgraded.first_downloads["pets-approve.csv"] == upgraded.first_downloads["pets-bonuses.csv"] == []

    upgraded.submit("pets/payments/", "pets/payments/earlier/", paid="all")  # refused, since no reward is set
    assert upgraded.payment_of("finished")["owed"] == "unknown"
    upgraded.set_options("pets", reward="0.50")
    upgraded.submit("pets/payments/", "pets/payments/earlier/", paid="nothing")
    ended = {row[2] for row in people if row[4] != "unfinished"}
    for name in ("approve", "bonuses"):
        listed = upgraded.download(f"pets/payments/{name}.csv")
        assert [row for row in listed if row[0] in ended] == [row for row in old[name] if row[0] in ended]


@pytest.mark.parametrize("slug", ["pets", "lab", "folders"])
def test_the_report_keeps_its_keys_its_progress_and_its_scores(upgraded, slug):
    old, new = old_report(slug), upgraded.first_reports[slug]
    assert not keys(old) - keys(new)
    del old["progress"]["minutes_left"]  # by the pace of the last few minutes
    assert {key: new["progress"][key] for key in old["progress"]} == old["progress"]
    assert (new["images"], new["images_with_file"]) == (old["images"], old["images_with_file"])
    for key in ("id", "method", "settings", "removed", "counts", "out_of_date") if old["score_set"] else ():
        assert new["score_set"][key] == old["score_set"][key], key


def test_the_stored_model_predicts_the_same(upgraded):
    old = FACTS["prediction"]
    photo = {"name": old["predictions"][0]["image"], "mimeType": "image/jpeg"}
    form = {"image": photo | {"buffer": (FIXTURE / "photo.jpg").read_bytes()}, "model": str(old["model"])}
    new = upgraded.api("predict", "POST", multipart=form | {"maps": "true", "wait": "60"})
    assert not keys(old) - keys(new)
    assert (new["model"], new["simulated"]) == (old["model"], old["simulated"]) and new["predictions"][0]["regions"]
    for key in ("score", "percentile", "low", "high"):
        assert new["predictions"][0][key] == pytest.approx(old["predictions"][0][key], abs=1e-3)


def test_people_resume_and_fill_the_study(upgraded, browser):
    reload_and_finish(upgraded, browser)

    Person(upgraded.server, **FACTS["qualifying"]).finish()
    unsent = FACTS["away"]["unsent"]
    Person(upgraded.server, FACTS["away"]["token"]).send([unsent]).send([unsent]).finish()
    assert [float(row["rt_ms"]) for row in upgraded.responses_of("away")].count(unsent["rt_ms"]) == 1
    assert upgraded.enrol("screened-out").send().completion["code"] == upgraded.payment_of("screened-out")["code"]

    newcomers = (f"newcomer-{number}" for number in range(20))
    while not upgraded.api("studies/pets/report")["progress"]["complete"]:
        upgraded.enrol(next(newcomers)).finish()
    for name in ("at-work", "qualifying", "away"):
        payment = upgraded.payment_of(name)
        assert (payment["ending"], payment["standing"]) == ("finished", "trusted"), name
    assert {row["image"] for row in upgraded.responses_of("at-work") if row["kind"] == "gold"} == set(FACTS["gold"])
    assert {row["image"] for row in upgraded.responses_of("qualifying") if row["kind"] == "gold"} == set(FACTS["gold"])
    audit(upgraded)


def reload_and_finish(upgraded, browser):
    at_work, url = FACTS["at_work"], upgraded.server.url
    unsent = [json.loads(value) for key, value in at_work["storage"].items() if ":report:" in key]
    unsent.sort(key=lambda report: report["at"])
    before, faults = upgraded.responses_of("at-work"), []
    storage = [{"name": name, "value": value} for name, value in at_work["storage"].items()]
    with browser.new_context(storage_state={"origins": [{"origin": url, "localStorage": storage}]}) as context:
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.goto(url + at_work["link"])
        wait_until(lambda: page.evaluate(SETTLED))
        assert page.evaluate("document.body.dataset.screen") == "instructions", page.inner_text("body")
        resumed = upgraded.responses_of("at-work")[len(before) :]
        page.reload()
        answered = answer_to_the_end(page)
        assert page.inner_text("#end .code") == FACTS["completion_code"]
        assert not [key for key in page.evaluate("Object.keys(localStorage)") if ":report:" in key]
    assert not faults

    assert [row["image"] for row in resumed] == at_work["unsent_images"]
    for row, report in zip(resumed, unsent, strict=True):
        assert (float(row["rt_ms"]), row["true_answer"]) == (report["rt_ms"], str(int(report["answer"])))
        assert (row["correct"], row["onset_method"]) == ("1", report["timing"]["onset_method"])
    after = upgraded.responses_of("at-work")
    assert answered and [int(row["position"]) for row in after] == [*range(1, len(before + resumed) + answered + 1)]
    assert {row["correct"] for row in after} == {"1"}


def answer_to_the_end(page):
    def wait_for(expression):
        wait_until(lambda: page.evaluate(expression))

    answered = 0
    while True:
        wait_for(SETTLED)
        if (screen := page.evaluate("document.body.dataset.screen")) == "end":
            return answered
        assert screen in ("instructions", "question"), page.inner_text("body")
        question = page.inner_text(f"#{screen}")
        page.keyboard.press("Space")
        wait_for(f'document.body.dataset.screen !== "{screen}"')
        if screen == "question":
            wait_for('document.querySelector("#stage img") !== null')
            shown = class_in(base64.b64decode(page.evaluate(PICTURE_ON_STAGE)))
            page.keyboard.press("Space")
            wait_for('document.body.dataset.screen === "answer"')
            page.keyboard.press("y" if f" {shown} " in question else "n")
            wait_for('document.body.dataset.screen !== "answer"')
            answered += 1


def audit(upgraded):
    """Of the full study, from its exports."""
    rows = upgraded.rows("pets/export/responses.csv")
    assert max(Counter((row["annotator"], row["image"]) for row in rows).values()) == 1, "someone saw a picture twice"

    header, *old = cells((FIXTURE / "exports" / "pets-responses.csv").read_bytes())
    lasting = ("annotator", "image", "rt_ms", "correct", "kind", "true_answer", "position", "received_at", "class")
    earlier = {tuple(row[header.index(name)] for name in lasting) for row in old}
    later = [row for row in rows if tuple(row[name] for name in lasting) not in earlier]
    assert len(rows) - len(later) == len(old), "an earlier answer has changed or gone"

    retired = (FACTS["retired"]["image"], str(int(FACTS["retired"]["true_answer"])))
    assert retired not in {(row["image"], row["true_answer"]) for row in later}
    own = {row["annotator"] for row in upgraded.rows("pets/payments/everyone.csv") if row["source"] == "prolific"}
    counted = Counter(
        (row["image"], row["true_answer"])
        for row in rows
        if row["annotator"] in own and not row["left_out"] and row["surplus"] == "0"
        if row["image"] not in FACTS["gold"]
    )
    progress = upgraded.api("studies/pets/report")["progress"]
    assert set(counted.values()) == {FACTS["quota"]}
    assert counted.total() == progress["answers_counted"] == old_report("pets")["progress"]["answers_wanted"]
    assert progress["working_now"] == 0


def test_finished_jobs_keep_their_results(upgraded):
    for old in (job for job in FACTS["jobs"] if job["state"] != "queued"):
        for method in ("DELETE", "GET"):  # a job that is over cannot be cancelled
            new = upgraded.api(f"jobs/{old['id']}", method)
            assert all(new[key] == old[key] for key in ("state", "result", "error")), (old, new)
    assert "no responses to score" in upgraded.session.get("/studies/folders/scores/").text(), "a page lost its job"


def test_waiting_jobs_run_to_their_end(upgraded):
    def ended(job):
        time.sleep(0.3)  # or the asking would take the workers' processor
        return (now := upgraded.api(f"jobs/{job['id']}"))["state"] not in ("queued", "running") and now

    waiting = [job for job in FACTS["jobs"] if job["state"] == "queued"]
    patience = 5 * PATIENCE_SECONDS  # training runs at low priority, so a busy machine starves it
    scoring, training, _ = results = [wait_until(lambda job=job: ended(job), patience) for job in waiting]
    assert [(job["state"], job["error"]) for job in results] == [("done", "")] * 3

    score_set = upgraded.api("studies/unscored/report")["score_set"]
    assert score_set["id"] == scoring["result"]["score_set"]
    assert (score_set["method"], score_set["settings"]["min_answers"]) == ("paper", 4)
    predictor = upgraded.api("studies/pets/report")["predictor"]
    assert predictor["id"] == training["result"]["model"] != FACTS["prediction"]["model"]
    assert predictor["backbone"] == "builtin/edges"
    assert upgraded.api("studies/upload/report")["images_with_file"] == 6
