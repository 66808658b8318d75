"""The paper's study from its first answer to its scores."""

import asyncio
import time
from collections import Counter
from contextlib import suppress

from django.db import Error, connection
from scipy.stats import kendalltau

from annotation.collecting.lifecycle import is_complete
from annotation.models import Study
from benchmarks.crowd.audit import audit_answers, audit_jobs, audit_quotas
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Site, wait_for
from benchmarks.crowd.study import PAPERS_IMAGES, open_study
from howhard.jobs.models import Job

# With the 56 gold ones, 94 ordinary questions each: 69,240 answers from 736 people.
QUESTIONS_A_PERSON = 150
SEATS = 24


def measure(site: Site, seconds: float) -> None:
    study = open_study("whole", PAPERS_IMAGES, questions_per_person=QUESTIONS_A_PERSON, lease_minutes=1)
    with site.serving():
        started = time.monotonic()
        crowd = Crowd(site.port, study, loads_pictures=False, stops_at=started + seconds)
        asyncio.run(run_to_the_end(crowd, study, SEATS))
        print(f"It took {time.monotonic() - started:.0f} s.")
        audit_all(study, crowd)


async def run_to_the_end(crowd: Crowd, study: Study, seats: int) -> None:
    working = asyncio.create_task(crowd.run(seats))
    while not working.done() and not await asyncio.to_thread(_is_complete, study):
        await asyncio.sleep(2)
    crowd.is_closed = True
    await working


def audit_all(study: Study, crowd: Crowd) -> None:
    endings = dict(Counter(visit.ending for visit in crowd.visits))
    print(f"Simulated people: {endings}; requests sent again: {dict(crowd.traffic.errors) or 'none'}")
    wait_for(lambda: not study.enrolments.exclude(present_until=None).exists(), "the last leases to run out")
    audit_answers(study, crowd)
    audit_quotas(study)
    score_set = wait_for(study.score_sets.first, "the study to be scored unasked")
    wait_for(lambda: not Job.objects.filter(ended_at=None).exists(), "the jobs to end")
    audit_jobs()
    tau = kendalltau(*zip(*score_set.scores.values_list("score", "image__planted_difficulty"), strict=True))[0]
    print(f"The scores of {score_set.scores.count():,} images follow the planted difficulty with tau {tau:.2f}.")
    # Flat out, people state longer times than they take, and scoring drops those.
    dropped = {removal["rule"]: removal["responses"] for removal in score_set.removed if removal["responses"]}
    print(f"Answers left out of the scores: {dropped}")


def _is_complete(study: Study) -> bool:
    with suppress(Error):
        return is_complete(study)
    connection.close()
    return False
