"""People on a clock that the test moves, and what the pay records say of them."""

import csv
import io
from datetime import timedelta

from django.utils import timezone

from tests.support.annotators import ApiAnnotator
from tests.support.studies import command


class Clock:
    """The server's, which stands still until it is moved."""

    def __init__(self):
        self.now = timezone.now() + timedelta(hours=1)  # past the defaults of rows, which it does not reach

    def move(self, seconds):
        self.now += timedelta(seconds=seconds)


class Worker(ApiAnnotator):
    """On Prolific. Each answer takes 5 s, of which 1 s is the search."""

    def __init__(self, study, name, clock, link=None):
        self.name, self.clock = name, clock
        super().__init__(study, link=link or {"PROLIFIC_PID": name, "STUDY_ID": "a", "SESSION_ID": f"of-{name}"})
        type(self.enrolment).objects.filter(token=self.token).update(round_began_at=clock.now, last_answer_at=clock.now)
        self.enrolment.trials.update(leased_at=clock.now)

    def report(self, trial, right=True, rt_ms=1000):
        self.clock.move(5)
        return super().report(trial, right, rt_ms)

    def guess(self):
        while not self.ending:
            self.answer(right=False)
        return self

    def stop(self):
        self.send(stop=True)
        return self


def payments(slug="study"):
    """The export's rows, by platform id."""
    return {row["platform_id"]: row for row in csv.DictReader(io.StringIO(command("export", slug, "payments")[0]))}


def sums(name):
    row = payments()[name]
    return row["ending"], row["earned"], row["paid"], row["owed"]


def listed(client, kind):
    reply = client.get(f"/studies/study/payments/{kind}.csv")
    return b"".join(reply.streaming_content).decode().split()
