import errno
import sqlite3
import threading
import uuid
from contextlib import closing
from datetime import timedelta
from importlib import import_module
from unittest import mock

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import OperationalError
from django.test import Client
from django.utils import timezone

from analysis.scores import tasks
from howhard.celery import TASK_MODULES, app
from howhard.errors import HowhardError
from howhard.jobs import broker, presence, queueing, running
from howhard.jobs.models import Job, Queue, Worker
from howhard.jobs.outages import is_disk_full
from howhard.jobs.registry import TASKS, job_task
from tests.support.server import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.django_db


def new_job(**fields):
    return Job.objects.create(**{"task": "test", "queue": "unheard"} | fields)


def run_job(job_id, work):
    with mock.patch.dict(TASKS):
        job_task("test", Queue.QUICK)(work)
        running.run_job(job_id)


def ended(job):
    job.refresh_from_db()
    return job.state, job.result or job.error


def test_a_job_with_an_unknown_name_fails_and_its_upload_is_kept():
    place = default_storage.save(f"uploads/{uuid.uuid4()}", ContentFile(b"photo"))
    running.run_job((job := new_job(task="from_a_later_release", arguments={"place": place})).pk)
    assert (ended(job)[0], default_storage.exists(place)) == ("failed", True)
    default_storage.delete(place)
    assert job.error.endswith("has no job named 'from_a_later_release'")


@pytest.mark.django_db(transaction=True)
def test_every_name_that_was_a_path_becomes_one_that_a_worker_knows():
    queued = [f"analysis.tasks.{name}" for name in ("score", "train", "classify", "predict")]
    done = [
        "annotation.tasks.import_upload",
        "analysis.comparison.tasks.compare",
        "analysis.concepts.tasks.learn",
        "analysis.concepts.tasks.describe",
        "analysis.experiments.tasks.experiment",
        "analysis.shards.tasks.extract_shard",
    ]
    jobs = [new_job(state="done" if path in done else "queued") for path in queued + done]
    call_command("migrate", "jobs", "0003", verbosity=0)
    for job, path in zip(jobs, queued + done, strict=True):
        Job.objects.filter(pk=job.pk).update(task=path)
    call_command("migrate", "jobs", verbosity=0)
    for module in TASK_MODULES:
        import_module(module)
    names = [Job.objects.get(pk=job.pk).task for job in jobs]
    assert names == [path.rpartition(".")[2] for path in queued + done]
    assert set(names) <= TASKS.keys()


def test_a_message_that_comes_twice_runs_once():
    job, runs = new_job(arguments={"number": 2}), []
    for _ in range(2):
        run_job(job.pk, lambda progress, number: runs.append(number) or {"twice": 2 * number})
    assert (runs, ended(job)) == ([2], ("done", {"twice": 4}))


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (HowhardError("no scores"), "no scores"),
        (KeyError(1), "KeyError: 1"),
        (OSError(errno.ENOSPC, "No space"), "the disk is full; free some space, and start it again"),
    ],
)
def test_a_failure_is_recorded_with_its_cause(error, shown):
    def fail(progress):
        raise error

    run_job((job := new_job()).pk, fail)
    assert ended(job) == ("failed", shown)


@pytest.mark.django_db(transaction=True)
def test_progress_shows_during_a_step_and_a_replaced_worker_stops():
    job = new_job()

    def work(progress):
        progress("Counting", 3, 10)
        wait_until(Job.objects.filter(step="Counting", done=3, total=10).exists)
        Job.objects.update(attempt=2)
        wait_until(lambda: progress("Counting", 4, 10))

    run_job(job.pk, work)
    assert ended(job) == ("running", "")


def test_silent_jobs_are_queued_again_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(queueing, "SECOND_LOOK_SECONDS", 0)
    long_ago = timezone.now() - timedelta(minutes=5)
    alive = new_job(state="running", attempt=1)
    dead = new_job(state="running", attempt=1, heartbeat_at=long_ago)
    hopeless = new_job(state="running", attempt=3, mishaps=2, heartbeat_at=long_ago)
    queueing.revive_silent_jobs()
    assert [ended(job)[0] for job in (alive, dead, hopeless)] == ["running", "queued", "failed"]
    with app.connection_for_read() as connected:
        assert connected.SimpleQueue("unheard", no_ack=True).get(timeout=PATIENCE_SECONDS).payload[0] == [str(dead.pk)]


def test_a_job_is_kept_while_the_broker_is_down(monkeypatch, django_capture_on_commit_callbacks, caplog):
    def refuse():
        raise ConnectionRefusedError

    monkeypatch.setattr(app, "connection_for_write", refuse)
    with django_capture_on_commit_callbacks(execute=True):
        job = queueing.enqueue(tasks.score, study_id=1)
    assert "will be sent again" in caplog.text
    assert queueing.enqueue(tasks.score, study_id=1) == job


@pytest.fixture
def sent(monkeypatch):
    monkeypatch.setattr(queueing, "_send", (jobs := []).append)
    return jobs


def test_a_job_that_loses_the_database_is_tried_again_and_then_says_why(sent):
    def fail(progress):
        raise OperationalError("server closed the connection\n\tThis probably means")

    job, states = new_job(), []
    for _ in range(3):
        run_job(job.pk, fail)
        states.append(ended(job))
    assert states == [("queued", ""), ("queued", ""), ("failed", "the database failed: server closed the connection")]
    assert sent == [job]


@pytest.mark.parametrize(("queue", "state"), [(Queue.MODEL, "queued"), (Queue.PREDICT, "done")])
def test_a_stopping_worker_hands_back_a_long_job_and_finishes_a_short_one(monkeypatch, sent, queue, state):
    monkeypatch.setattr(running, "SHUTTING_DOWN", threading.Event())
    running.SHUTTING_DOWN.set()
    run_job((job := new_job(queue=queue)).pk, lambda progress: progress("Working", 0, 1))
    assert (ended(job)[0], job.mishaps) == (state, 0)


def test_a_cancelled_job_never_starts_and_its_upload_is_deleted(study, researcher, django_user_model):
    place = default_storage.save(f"uploads/{uuid.uuid4()}", ContentFile(b"photo"))
    job = new_job(subject=study.job_subject, arguments={"uploads": [["cat.jpg", place]]})
    stranger = Client()
    stranger.force_login(django_user_model.objects.create_user("other"))
    assert (stranger.delete(f"/api/v1/jobs/{job.pk}").status_code, ended(job)[0]) == (404, "queued")
    assert researcher.delete(f"/api/v1/jobs/{job.pk}").json()["state"] == "cancelled"
    run_job(job.pk, lambda progress, uploads: "ran")
    assert (ended(job), default_storage.exists(place)) == (("cancelled", ""), False)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("too_late", [False, True])
def test_a_cancelled_job_stops_at_its_next_report_or_is_done_if_it_makes_none(too_late):
    job = new_job()

    def work(progress):
        queueing.cancel(job)
        wait_until(lambda: too_late or progress("Counting", 4, 10))
        return "made"

    run_job(job.pk, work)
    queueing.cancel(job)
    assert ended(job) == (("done", "made") if too_late else ("cancelled", ""))


def test_healthz_counts_the_workers_that_were_seen_lately(client, monkeypatch):
    Worker.objects.all().delete()
    monkeypatch.setattr(presence, "GONE_AFTER", timedelta(hours=1))
    Worker.objects.create(name="a:1", queues=(others := ["quick", "clicks", "predict", "long"]), seen_at=timezone.now())
    Worker.objects.create(name="b:1", queues=["model"], seen_at=timezone.now() - timedelta(hours=2))
    health = client.get("/healthz").json()
    assert (health["status"], health["workers"]) == ("degraded", dict.fromkeys(others, 1) | {"model": 0})
    Worker.objects.update(seen_at=timezone.now())
    assert client.get("/healthz").json()["status"] == "ok"
    monkeypatch.setattr(app, "connection_for_write", None)
    reply = client.get("/healthz")
    assert (reply.status_code, reply.json()["status"], reply.json()["broker"]) == (200, "degraded", "down")


def test_the_embedded_broker_forgets_only_what_it_has_delivered():
    with app.connection_for_write() as connected:
        if connected.transport.driver_type != "sql":
            pytest.skip("Redis forgets by itself")
        queue, channel = connected.SimpleQueue("tidied", no_ack=True), connected.default_channel
        for text in ("first", "second"):
            queue.put(text)
        queue.get_nowait()
        broker.drop_delivered_messages()
        assert (channel._query_all("tidied").count(), queue.get_nowait().payload) == (1, "second")


@pytest.mark.database_free
def test_sqlites_own_word_for_a_full_disk_is_known():
    with closing(sqlite3.connect(":memory:")) as cache, pytest.raises(sqlite3.OperationalError) as caught:
        cache.executescript("PRAGMA max_page_count = 2; CREATE TABLE t (x); INSERT INTO t VALUES (zeroblob(99999))")
    assert (is_disk_full(caught.value), is_disk_full(sqlite3.OperationalError("locked"))) == (True, False)


def test_the_parts_of_a_job_are_cancelled_with_it(sent):
    job, other = new_job(), queueing.enqueue(tasks.score, study_id=2)

    def work(progress):
        queueing.enqueue(tasks.score, part_of=queueing.CURRENT_JOB.get(), study_id=1)
        queueing.cancel(job)

    run_job(job.pk, work)
    assert (Job.objects.get(part_of=job.pk).state, ended(other)[0]) == ("cancelled", "queued")
