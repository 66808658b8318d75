"""A real `howhard serve` on a PostgreSQL, a Redis and a small disk of its own, each of which fails in turn.

`python -m benchmarks.crowd faults` is the same with a whole study, and with every timeout waited out.
"""

import asyncio
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import dj_database_url
import pytest
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.utils import ConnectionHandler
from django.test import override_settings
from django.utils import timezone
from kombu import Connection

from analysis.predictors import tasks
from analysis.predictors.models import StoredModel
from analysis.scores.models import Score, ScoreSet
from benchmarks.crowd.audit import audit_answers, half_written
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import (
    HOWHARD,
    children_of,
    filled,
    kill_outright,
    postgres_program,
    scratch_site,
    small_disk,
)
from benchmarks.crowd.study import SMALL_SIZE, open_study
from benchmarks.timing.processes import RigError, running
from howhard.celery import app
from howhard.database import prepare_database
from howhard.jobs.models import Job
from howhard.jobs.queueing import RUN_JOB
from tests.support.needs import program
from tests.support.server import wait_until
from tests.support.studies import audit

pytestmark = pytest.mark.database_free
PHOTOS = 16


@contextmanager
def looking_into(site):
    """The ORM and the storage are the site's."""
    own = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = ConnectionHandler({"default": dj_database_url.parse(site.postgres.url)})["default"]
    try:
        with override_settings(MEDIA_ROOT=site.disk / "data" / "files"):
            yield
    finally:
        connection.close()
        connections[DEFAULT_DB_ALIAS] = own


@pytest.fixture(scope="module")
def site(django_db_blocker):
    program("redis-server"), program(postgres_program("initdb") or "initdb")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # for PostgreSQL's own user
        try:
            disk = stack.enter_context(small_disk(folder / "disk", 150))
        except RigError:
            disk = folder
        site = stack.enter_context(scratch_site(disk, folder, with_servers=True))
        stack.enter_context(django_db_blocker.unblock())
        stack.enter_context(looking_into(site))
        prepare_database()
        site.serve = stack.enter_context(site.serving())
        yield site


@pytest.fixture
def crowd(site, request):
    """At work during the test, and audited after it."""
    study = open_study(request.node.name[-40:].strip("]").replace("[", "-"), 2000)
    crowd = Crowd(site.port, study, pace_seconds=0.5, loads_pictures=False)
    with ThreadPoolExecutor() as pool:
        working = pool.submit(asyncio.run, crowd.run(4))
        try:
            goes_on(crowd)
            yield crowd
        finally:
            crowd.stops_at = 0
        working.result()
    audit_answers(study, crowd)
    audit(study)


def goes_on(crowd):
    before = crowd.answers
    wait_until(lambda: crowd.answers > before + 8)


def lost_job(task, study, **options):
    """Its message never came, so the housekeeping sends it."""
    arguments = {"study_id": study.pk} | options
    return Job.objects.create(task=task.name, queue=task.queue, arguments=arguments, heartbeat_at=long_ago())


def long_ago():
    return timezone.now() - timedelta(minutes=5)


def reaches(job, state):
    wait_until(Job.objects.filter(pk=job.pk, state=state).exists)
    job.refresh_from_db()
    return job


class Training:
    """A job that cannot end before `ends`, because one of its photos is a pipe."""

    def __init__(self, site):
        count = 10 + ScoreSet.objects.count()  # another count gives other photos, so nothing is cached
        self.study = open_study(f"trained-{count}", count, SMALL_SIZE)
        planted = ScoreSet.objects.create(
            study=self.study, method="imported", counts={"images": PHOTOS}, is_active=True
        )
        images = list(self.study.images.order_by("-pk")[:PHOTOS])
        Score.objects.bulk_create(
            Score(score_set=planted, image=each, score=each.planted_difficulty) for each in images
        )
        self.path = next(site.disk.glob(f"data/files/originals/*/{images[0].content_hash}"))
        self.photo = self.path.read_bytes()
        self.path.unlink()
        os.mkfifo(self.path)
        self.job = reaches(lost_job(tasks.train, self.study, backbones=["builtin/edges"]), "running")

    def ends(self):
        """Returns its attempts, having made one whole model."""
        self.path.with_suffix(".whole").write_bytes(self.photo)
        pipe = wait_until(self._open_pipe)
        self.path.with_suffix(".whole").replace(self.path)
        os.write(pipe, self.photo)
        os.close(pipe)
        reaches(self.job, "done")
        assert (StoredModel.objects.filter(study=self.study).count(), half_written()) == (1, [])
        return self.job.attempt

    def _open_pipe(self):
        with suppress(OSError):  # until the job reads from it
            return os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)


def test_the_web_server_is_killed(site, crowd):
    kill_outright(*children_of(site.serve.process.pid, "howhard web"))
    goes_on(crowd)
    assert "ended with status -9; starting it again" in site.serve.log.read_text()


def test_a_worker_is_killed(site):
    training = Training(site)
    kill_outright(*children_of(site.serve.process.pid, "howhard worker model"))
    wait_until(lambda: "`worker model` ended" in site.serve.log.read_text())
    Job.objects.filter(pk=training.job.pk).update(heartbeat_at=long_ago())
    assert training.ends() == 2


def test_redis_is_killed(site, crowd):
    training = Training(site)
    site.redis.kill()
    assert (site.health()["status"], site.health()["broker"]) == ("degraded", "down")
    goes_on(crowd)
    site.redis.start()
    assert (training.ends(), crowd.traffic.errors) == (1, {})


def test_postgresql_is_killed(site, crowd):
    training = Training(site)
    site.postgres.kill()
    wait_until(lambda: crowd.traffic.errors["trial: 503"])
    assert site.health()["status"] == "down"
    site.postgres.start()
    connection.close()
    goes_on(crowd)
    training.ends()


def test_the_disk_fills_up(site, crowd):
    if not site.disk.is_mount():
        pytest.skip("needs the right to mount a file system")
    crowd.pace_seconds = 0
    with filled(site.disk):
        wait_until(lambda: any(error.endswith("503") for error in list(crowd.traffic.errors)))
        assert site.health()["disk"] == "low"
    crowd.pace_seconds = 0.5
    site.postgres.start()
    connection.close()
    goes_on(crowd)


def test_a_job_that_outlasts_the_visibility_timeout_runs_once(site):
    training = Training(site)
    with (
        running([*HOWHARD, "worker", "model"], env=site.environment),
        Connection(site.redis.url, transport_options={"visibility_timeout": 0}) as broker,
    ):
        # Redis's own second delivery, which comes only if the first was not acknowledged; so also one for certain.
        broker.default_channel.qos.restore_visible(interval=1)
        app.send_task(RUN_JOB, [str(training.job.pk)], queue="model", connection=broker)
        # The idle worker has passed over those when it has got to this one, which fails for want of scores.
        reaches(lost_job(tasks.train, open_study("unscored", 1)), "failed")
        assert training.ends() == 1


def test_ctrl_c_stops_everything_and_keeps_the_job(site):
    training, children = Training(site), children_of(site.serve.process.pid)
    site.serve.process.send_signal(signal.SIGINT)
    assert wait_until(lambda: site.serve.process.poll() is not None) and site.serve.process.returncode == 0
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)
    assert not Job.objects.get(pk=training.job.pk).is_over
