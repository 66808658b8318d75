"""A researcher and scripted participants, who know an installation only over HTTP."""

import csv
import html
import io
import json
import re
import secrets
from pathlib import Path

from PIL import Image

FIXTURE = Path(__file__).parents[1] / "fixtures" / "0.1.0" / "mid-study"
FACTS = json.loads((FIXTURE / "facts.json").read_text())
DOWNLOADS = {
    "pets-responses.csv": "pets/export/responses.csv",
    "pets-scores.csv": "pets/export/scores.csv",
    "lab-responses.csv": "lab/export/responses.csv",
    "lab-scores.csv": "lab/export/scores.csv",
    "pets-everyone.csv": "pets/payments/everyone.csv",
    "pets-approve.csv": "pets/payments/approve.csv",
    "pets-bonuses.csv": "pets/payments/bonuses.csv?reward=0.50",
}


def cells(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def class_in(picture):
    """The generated pictures show it by the colour of a corner."""
    pixel = Image.open(io.BytesIO(picture)).convert("RGB").getpixel((4, 4))
    return next(name for name, colour in FACTS["colours"].items() if colour.index(255) == pixel.index(max(pixel)))


class Installation:
    """`session` is Playwright's, signed in as an admin. The API is asked with the token that 0.1.0 gave out."""

    def __init__(self, server, session):
        self.server, self.session = server, session
        # Before any test takes part, so that the tests can run in any order.
        self.first_downloads = {name: self.download(path) for name, path in DOWNLOADS.items()}
        self.first_reports = {slug: self.api(f"studies/{slug}/report") for slug in ("pets", "lab", "folders")}

    def download(self, path):
        reply = self.session.get(f"/studies/{path}")
        assert reply.ok and "csv" in reply.headers["content-type"], (path, reply.text())
        return cells(reply.body())

    def rows(self, path):
        header, *rows = self.download(path)
        return [dict(zip(header, row, strict=True)) for row in rows]

    def api(self, path, method="GET", **options):
        headers = {"Authorization": f"Token {FACTS['api_token']}"}
        reply = self.session.fetch(f"/api/v1/{path}", method=method, headers=headers, **options)
        assert reply.ok, (path, reply.text())
        return reply.json()

    def submit(self, page, path, **fields):
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', self.session.get(f"/studies/{page}").text())[1]
        assert self.session.post(f"/studies/{path}", form={"csrfmiddlewaretoken": token, **fields}).ok

    def set_options(self, slug, **changes):
        """The form posts each option twice: as it was, and as it is to be."""
        page = self.session.get(f"/studies/{slug}/options/").text()
        found = re.findall(r'type="hidden" name="initial-(\w+)"(?: value="([^"]*)")?', page)
        was = {name: html.unescape(value) for name, value in found}
        self.submit(
            f"{slug}/options/", f"{slug}/options/", **{f"initial-{k}": v for k, v in was.items()}, **was | changes
        )

    def payment_of(self, name):
        return next(row for row in self.rows("pets/payments/everyone.csv") if row["platform_id"] == name)

    def responses_of(self, name):
        pseudonym = self.payment_of(name)["annotator"]
        return [row for row in self.rows("pets/export/responses.csv") if row["annotator"] == pseudonym]

    def enrol(self, name):
        """By the link that was handed out before the upgrade."""
        link = {"PROLIFIC_PID": name, "STUDY_ID": "pets", "SESSION_ID": f"of-{name}"}
        body = {"consent": True, "key": secrets.token_hex(16), "link": link}
        return Person(self.server, self.server.post("/api/v1/studies/pets/enrol", body, {})["token"])


class Person:
    """Sends what the page of 0.1.0 sends, as a tab that stayed open through the upgrade does."""

    def __init__(self, server, token, sitting=None, leases=()):
        self.server, self.token, self.sitting, self.leases = server, token, sitting or secrets.token_hex(16), leases
        self.opening, self.completion = sitting is None, None

    def send(self, reports=()):
        body = {"sitting": self.sitting, "opening": self.opening, "reports": reports, "unstarted": [], "stop": False}
        reply = self.server.post("/api/v1/trials", body, {"Authorization": f"Annotator {self.token}"})
        self.opening, self.leases, self.completion = False, reply["trials"], reply["completion"]
        return self

    def finish(self):
        while not self.completion:
            self.send([self.right_answer(trial) for trial in self.leases])
            assert self.leases or self.completion, "someone else holds the questions that are left"
        return self

    def right_answer(self, trial):
        answer = class_in(self.server.get(trial["image"])) == trial["target"]
        return {"trial": trial["id"], "answer": answer, "rt_ms": 400 + int(trial["id"][:2], 16), "timing": {}}
