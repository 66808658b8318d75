"""Jobs on a server that nobody looks after: a damaged broker, a bucket's outage, a clock that is set, and leftovers."""

import errno
import gc
import os
import sqlite3
import time
import uuid
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.contrib.sessions.models import Session
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from huggingface_hub import constants
from sqlalchemy import event

from analysis.scores.tasks import score
from annotation import tasks
from howhard import storage
from howhard.celery import app
from howhard.errors import StorageUnavailable
from howhard.jobs import broker, queueing
from howhard.jobs.models import Job, Worker
from howhard.jobs.presence import workers_by_queue
from howhard.jobs.running import run_job
from howhard.scratch import clear_leftovers, scratch_folder
from howhard.serving.housekeeping import TIDYING
from howhard.storage import AtomicFileStorage
from predictor import weights
from predictor.features import prepared
from tests.support.datasets import encoded, picture, write_voc, zipped
from tests.support.layouts import write
from tests.support.server import PATIENCE_SECONDS

pytestmark = pytest.mark.django_db
TWO_HOURS = timedelta(hours=2)


@pytest.fixture
def broker_file(settings):
    if not settings.CELERY_BROKER_URL.startswith("sqla"):
        pytest.skip("is about the embedded broker")
    broker.prepare_embedded_broker()
    return settings.DATA_DIR / "broker.sqlite3"


def new_job(**fields):
    return Job.objects.create(**{"task": "test", "queue": "unheard"} | fields)


def ago(**span):
    return timezone.now() - timedelta(**span)


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_using_the_embedded_broker_leaves_no_connection_open(broker_file):
    gc.disable()  # which would close some, by luck
    try:
        for _ in range(20):
            assert broker.broker_answers()
            queueing._send(new_job(queue="counted"))
            broker.drop_delivered_messages()
        assert broker_file not in [each.resolve() for each in Path("/proc/self/fd").iterdir()]
    finally:
        gc.enable()


def garble_messages(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE kombu_message SET payload = ''")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: os.truncate(path, 5000),
        lambda path: os.truncate(path, 0),
        lambda path: path.write_bytes(b"x" * 5000),
        Path.unlink,
        garble_messages,
    ],
    ids=["cut short", "emptied", "overwritten", "deleted", "garbled"],
)
@pytest.mark.parametrize("first", ["a worker", "a new process"])
def test_a_damaged_broker_is_made_again_and_its_job_is_sent_again(broker_file, damage, first):
    with app.connection_for_read() as connected:
        queue, job = connected.SimpleQueue("mended", no_ack=True), new_job(queue="mended", heartbeat_at=ago(minutes=1))
        queueing._send(job)
        damage(broker_file)
        if first == "a new process":
            connected.default_channel._engines.clear()
            broker.prepare_embedded_broker()
        with pytest.raises(queue.Empty):
            queue.get_nowait()
        queueing.revive_silent_jobs()
        assert queue.get(timeout=PATIENCE_SECONDS).payload[0] == [str(job.pk)]
    assert broker.broker_answers() and broker_file.stat().st_mode & 0o077 == 0


def test_two_processes_may_make_a_queue_at_once(broker_file):
    def overtake(*_):
        with closing(sqlite3.connect(broker_file)) as other, other:
            other.execute("INSERT INTO kombu_queue (name) VALUES ('raced')")

    with app.connection_for_write() as connected:
        event.listen(connected.default_channel.session, "before_flush", overtake, once=True)
        assert connected.default_channel.queue_declare("raced").message_count == 0


@pytest.mark.parametrize("jump", [TWO_HOURS, -TWO_HOURS], ids=["back", "forward"])
def test_after_the_clock_is_set_only_a_dead_workers_job_starts_again(monkeypatch, jump):
    before = timezone.now() + jump
    alive, dead, unsent = (new_job(state=state, heartbeat_at=before) for state in ("running", "running", "queued"))
    monkeypatch.setattr(queueing, "_send", (sent := []).append)
    beat = Job.objects.filter(pk=alive.pk).update
    monkeypatch.setattr(queueing.time, "sleep", lambda _: beat(heartbeat_at=timezone.now()))
    queueing.revive_silent_jobs()
    assert (sent, Job.objects.get(state="running")) == ([dead, unsent], alive)
    Worker.objects.all().delete()
    Worker.objects.create(name="dead:1", queues=["long"], seen_at=before)
    assert workers_by_queue()["long"] == 0


def test_after_the_clock_is_set_back_a_new_job_is_due_and_is_the_newest(study):
    before = timezone.now() + TWO_HOURS
    for task in (score, tasks.pay_bonuses):
        new_job(task=task.name, subject=study.job_subject, state="done", created_at=before, ended_at=before)
    assert queueing.enqueue(score, study.job_subject) == queueing.jobs_of(score, study.job_subject).first()
    for _ in range(2):
        tasks._start_if_due(tasks.pay_bonuses, study, tasks.OFTEN)
    assert queueing.jobs_of(tasks.pay_bonuses, study.job_subject).get().state == "queued"


def slow_down(*_):
    raise StorageUnavailable(errno.EIO, "SlowDown")


def upload_zip(researcher, study, folder, data=None):
    data = data or zipped(write_voc(folder / "pets", {"new": ["cat"]}), folder / "pets.zip").read_bytes()
    researcher.post(f"{study.get_absolute_url()}images/", {"archive": SimpleUploadedFile("pets.zip", data)})
    return Job.objects.first()


def ran(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job.state


@pytest.mark.parametrize("failing", ["_open", "_save", "exists"])
def test_an_import_outlasts_any_outage_of_the_bucket(researcher, study, tmp_path, monkeypatch, settings, failing):
    settings.MEDIA_ROOT = tmp_path / "files"
    job = upload_zip(researcher, study, tmp_path)
    with monkeypatch.context() as outage:
        outage.setattr(AtomicFileStorage, failing, slow_down)
        assert [ran(job) for _ in range(4)] == ["queued"] * 4 and job.step.startswith("Waiting for the file storage")
    monkeypatch.setattr(AtomicFileStorage, "delete", slow_down)
    assert ran(job) == "done" and study.images.with_file().filter(name="new").exists()


@pytest.mark.parametrize("is_short", [True, False])
def test_an_upload_waits_out_a_short_outage(researcher, study, tmp_path, monkeypatch, is_short):
    saves = iter([slow_down, slow_down, AtomicFileStorage._save])
    monkeypatch.setattr(AtomicFileStorage, "_save", lambda *arguments: next(saves)(*arguments))
    monkeypatch.setattr("howhard.jobs.uploads.time.sleep", lambda seconds: None)
    if is_short:
        assert storage.read(upload_zip(researcher, study, tmp_path, b"whole").arguments["place"]) == b"whole"
    else:
        monkeypatch.setattr("howhard.jobs.uploads.WAITS_FOR_BUCKET_SECONDS", 0)
        with pytest.raises(StorageUnavailable):
            upload_zip(researcher, study, tmp_path)


def test_a_prediction_keeps_its_photos_through_an_outage(researcher, monkeypatch):
    photo = SimpleUploadedFile("a.png", encoded(picture(0), "PNG"))
    job = Job.objects.get(pk=researcher.post("/api/v1/predict", {"image": photo, "wait": 0}).json()["id"])
    monkeypatch.setattr("analysis.predictors.predicting.loaded", slow_down)
    assert ran(job) == "queued" and default_storage.exists(job.arguments["uploads"][0][1])
    queueing.cancel(job)


@pytest.mark.database_free
def test_a_photo_is_not_taken_for_damaged_while_the_bucket_is_down():
    with pytest.raises(StorageUnavailable):
        list(prepared([slow_down], lambda photo: photo))


def test_a_failed_import_is_tried_again_without_a_second_upload(researcher, study, tmp_path, monkeypatch):
    job, page = upload_zip(researcher, study, tmp_path), f"{study.get_absolute_url()}images/"
    with monkeypatch.context() as fault:
        fault.setattr("annotation.datasets.archive.MAX_FILES", 0)
        assert ran(job) == "failed" and "Your upload is kept" in researcher.get(page).text
    for _ in range(2):
        reply = researcher.post(f"{page}kept/", {"job": job.pk}, follow=True)
    assert "no longer waiting" in reply.text and Job.objects.count() == 2
    assert ran(Job.objects.first()) == "done" and not default_storage.exists(job.arguments["place"])


@pytest.mark.parametrize("by", ["discarding", "another upload"])
def test_a_failed_upload_is_given_up(researcher, study, tmp_path, django_capture_on_commit_callbacks, by):
    job = upload_zip(researcher, study, tmp_path, b"no zip")
    assert ran(job) == "failed" and default_storage.exists(job.arguments["place"])
    with django_capture_on_commit_callbacks(execute=True):
        if by == "discarding":
            researcher.post(f"{study.get_absolute_url()}images/kept/", {"job": job.pk, "discard": ""})
        else:
            queueing.cancel(upload_zip(researcher, study, tmp_path))
    assert not default_storage.exists(job.arguments["place"])


def test_tidying_removes_what_is_old_and_that_nothing_needs(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def upload(days, **job):
        age(default_storage.path(place := default_storage.save(f"uploads/{uuid.uuid4()}", ContentFile(b"zip"))), days)
        if job:
            new_job(arguments={"place": place}, **job)
        return place

    kept = [upload(0), upload(400, state="queued"), upload(6, state="failed", ended_at=ago(days=6))]
    kept.append(default_storage.save("uploads/someone-elses.zip", ContentFile(b"zip")))
    age(default_storage.path(kept[-1]), 400)
    gone = [upload(2), upload(8, state="failed", ended_at=ago(days=8)), upload(2, state="done", ended_at=ago(days=2))]
    young = set(Job.objects.all())
    old = [
        new_job(subject=subject, arguments=kind, state="done", created_at=ago(days=days), ended_at=ago(days=days))
        for days, subject, kind in [
            (40, "study:1", {"kind": "a"}),
            (50, "study:1", {"kind": "b"}),
            (50, "study:2", {}),
            (60, "study:1", {"kind": "a"}),
            (40, "", {}),
            (40, "shard:1", {}),
        ]
    ]
    for key, days in (("expired", 1), ("signed in", -1)):
        Session.objects.create(session_key=key, expire_date=ago(days=days))
    for chore in TIDYING:
        chore()
    assert [place for place in kept + gone if default_storage.exists(place)] == kept
    assert set(Job.objects.all()) == young | set(old[:3])
    assert Session.objects.get().pk == "signed in"


@pytest.mark.database_free
def test_what_killed_processes_left_is_cleared_away_and_nothing_else(settings, tmp_path, monkeypatch):
    stale = ["tmp/a.upload.zip", f"files/uploads/.{'a' * 16}.part", "hub/models--a--b/blobs/a.incomplete"]
    old = [
        "files/uploads/whole",
        "files/.own.part",
        "hub/models--a--b/blobs/whole",
        "hub/models--c--d/blobs/a.incomplete",
    ]
    fresh = ["tmp/b.upload.zip", f"files/uploads/.{'b' * 16}.part", "hub/models--a--b/blobs/b.incomplete"]
    settings.DATA_DIR, settings.TEMP_DIR, settings.MEDIA_ROOT = tmp_path, tmp_path / "tmp", tmp_path / "files"
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    settings.TEMP_DIR.mkdir()
    with scratch_folder() as in_use:
        unpacked = ["tmp/scratch-killed/files/a.jpg", "unpacking-killed/.lock"]
        write(tmp_path, dict.fromkeys(stale + old + fresh + unpacked, b""))
        for path in [in_use.parent, *(tmp_path / name for name in stale + old)]:
            age(path, 2)
        clear_leftovers()
        weights._clear_killed_downloads("a/b")
        assert in_use.exists()
    assert [name for name in stale + old + fresh + unpacked if (tmp_path / name).exists()] == old + fresh
