from datetime import timedelta

import pytest
from django.utils import timezone

from analysis import tasks
from howhard.celery import app
from howhard.errors import HowhardError
from howhard.jobs import queueing
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from tests.support.server import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.django_db


def new_job(**fields):
    return Job.objects.create(task="test", queue="unheard", **fields)


def ended(job):
    job.refresh_from_db()
    return job.state, job.result or job.error


def test_a_message_that_comes_twice_runs_once():
    job, runs = new_job(arguments={"number": 2}), []
    for _ in range(2):
        run_job(job.pk, lambda progress, number: runs.append(number) or {"twice": 2 * number})
    assert (runs, ended(job)) == ([2], ("done", {"twice": 4}))


@pytest.mark.parametrize(("error", "shown"), [(HowhardError("no scores"), "no scores"), (KeyError(1), "KeyError: 1")])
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


def test_silent_jobs_are_queued_again_but_not_for_ever():
    long_ago = timezone.now() - timedelta(minutes=5)
    alive = new_job(state="running", attempt=1)
    dead = new_job(state="running", attempt=1, heartbeat_at=long_ago)
    hopeless = new_job(state="running", attempt=3, heartbeat_at=long_ago)
    queueing.revive_silent_jobs()
    assert [ended(job)[0] for job in (alive, dead, hopeless)] == ["running", "queued", "failed"]
    with app.connection_for_read() as broker:
        assert broker.SimpleQueue("unheard", no_ack=True).get(timeout=PATIENCE_SECONDS).payload[0] == [str(dead.pk)]


def test_a_job_is_kept_while_the_broker_is_down(monkeypatch, django_capture_on_commit_callbacks, caplog):
    def refuse():
        raise ConnectionRefusedError

    monkeypatch.setattr(app, "connection_for_write", refuse)
    with django_capture_on_commit_callbacks(execute=True):
        job = queueing.enqueue(tasks.score, study_id=1)
    assert "will be sent again" in caplog.text
    assert queueing.enqueue(tasks.score, study_id=1) == job
