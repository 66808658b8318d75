"""A study through one fault after another, each while a model is being trained and scores are being made."""

import asyncio
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import Error, connection

from analysis.predictors import tasks as predictor_tasks
from analysis.scores import tasks as score_tasks
from analysis.scores.score_sets import score_study
from annotation.models import Study
from annotation.simulation.crowd import simulate
from benchmarks.crowd.audit import check, half_written
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Service, Site, children_of, filled, kill_outright, wait_for
from benchmarks.crowd.study import SMALL_SIZE, open_study
from benchmarks.crowd.whole_study import audit_all, run_to_the_end
from howhard.jobs.models import Job
from howhard.jobs.queueing import enqueue

IMAGES = 3000
SEATS = 30
PACE_SECONDS = 1.5
LONG_OUTAGE_SECONDS = 40
"""Longer than a job may be silent."""


def measure(site: Site, seconds: float) -> None:
    simulate(earlier := open_study("earlier", 100, SMALL_SIZE))
    earlier.refresh_from_db()
    score_study(earlier)
    study = open_study("faults", IMAGES, SMALL_SIZE, questions_per_person=150, lease_minutes=1)
    with site.serving() as server:
        crowd = Crowd(site.port, study, PACE_SECONDS, stops_at=time.monotonic() + seconds)
        asyncio.run(_run(crowd, study, partial(_strike_in_turn, site, server, crowd, earlier)))
        connection.close()
        audit_all(study, crowd)


async def _run(crowd: Crowd, study: Study, strike: Callable[[], None]) -> None:
    working, striking = (
        asyncio.create_task(run_to_the_end(crowd, study, SEATS)),
        asyncio.create_task(asyncio.to_thread(strike)),
    )
    broken, looks = set(), 0
    while not striking.done():
        if (found := await asyncio.to_thread(_look)) is not None:
            broken, looks = broken.union(found), looks + 1
        await asyncio.sleep(0.5)
    await striking
    check(not broken, f"in {looks} looks during the faults, no model or score set was half-written")
    crowd.pace_seconds = 0
    await working


def _look() -> list[str] | None:
    with suppress(Error):
        return half_written()
    connection.close()
    return None


def _strike_in_turn(site: Site, server: Service, crowd: Crowd, earlier: Study) -> None:
    faults = {
        "kill -9 the web server": partial(_kill_children, server, "howhard web"),
        "kill -9 the workers": partial(_kill_children, server, "howhard worker"),
        "kill -9 `serve` itself": partial(_outage, server, 3),
    }
    if site.redis and site.postgres:
        faults["kill -9 Redis, down for 10 s"] = partial(_outage, site.redis, 10)
        faults[f"kill -9 PostgreSQL, down for {LONG_OUTAGE_SECONDS} s"] = partial(
            _outage, site.postgres, LONG_OUTAGE_SECONDS
        )
    faults[f"a full disk for {LONG_OUTAGE_SECONDS} s"] = partial(_fill_disk, site)
    print("| fault | answers again after, s | jobs over after, s | the jobs |\n" + "|---" * 4 + "|")
    for name, strike in faults.items():
        shutil.rmtree(settings.FEATURE_CACHE_DIR, ignore_errors=True)  # or training would be over at once
        jobs = [
            _started(predictor_tasks.train, earlier, backbones=["builtin/edges"]),
            _started(score_tasks.score, earlier),
        ]
        strike()
        struck_at, before = time.monotonic(), crowd.answers
        connection.close()
        wait_for(lambda before=before: crowd.answers > before + 1, "answers")
        answers_after = time.monotonic() - struck_at
        jobs.append(enqueue(score_tasks.score, earlier.job_subject, study_id=earlier.pk, method="paper"))
        rows = Job.objects.filter(pk__in=[job.pk for job in jobs]).order_by("created_at")
        wait_for(lambda rows=rows: not rows.filter(ended_at=None).exists(), "the jobs")
        ends = "; ".join(f"{job.task} {job.state} at attempt {job.attempt}" for job in rows)
        print(f"| {name} | {answers_after:.0f} | {time.monotonic() - struck_at:.0f} | {ends} |", flush=True)
        wait_for(site.is_healthy, "/healthz to say ok")


def _started(task: object, study: Study, **options: object) -> Job:
    job = enqueue(task, study.job_subject, study_id=study.pk, **options)
    wait_for(Job.objects.filter(pk=job.pk, attempt=1).exists, f"{job.task} to start")
    return job


def _kill_children(server: Service, matching: str) -> None:
    if not (children := children_of(server.process.pid, matching)):
        check(False, f"`{matching}` was running")
    for child in children:
        kill_outright(child)


def _outage(service: Service, seconds: float) -> None:
    service.kill()
    time.sleep(seconds)
    service.start()


def _fill_disk(site: Site) -> None:
    with filled(site.disk):
        time.sleep(LONG_OUTAGE_SECONDS)
    if site.postgres:
        site.postgres.start()  # it stops where it cannot write its log
