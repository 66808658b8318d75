import os
import signal
import uuid
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import transaction
from playwright.sync_api import expect

from analysis.scores import tasks
from annotation.tasks import import_upload, pay_bonuses
from benchmarks.crowd.services import children_of
from howhard.jobs.models import Job
from howhard.jobs.queueing import cancel, enqueue
from tests.support.server import wait_until


@pytest.mark.database_free
def test_a_job_is_cancelled_from_its_page(new_study, sign_in):
    study, page = new_study(), sign_in(admin=True)
    job = Job.objects.create(task=tasks.score.name, queue="unheard", subject=study.job_subject)
    page.goto(f"{study.get_absolute_url()}scores/")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Scoring was cancelled")).to_be_visible()
    assert Job.objects.get(pk=job.pk).state == "cancelled"


def test_a_cancelled_job_frees_a_worker_in_which_nothing_runs_any_more(new_study, server):
    """It waits to read a pipe, and is then frozen, as it would be by compiled code that holds Python's lock."""
    study, place = new_study(), f"uploads/{uuid.uuid4()}"
    (pipe := Path(default_storage.path(place))).parent.mkdir(exist_ok=True)
    os.mkfifo(pipe)
    stuck = enqueue(import_upload, study.job_subject, study_id=study.pk, place=place, name="a.zip")
    wait_until(Job.objects.filter(pk=stuck.pk, state="running").exists)
    worker = children_of(server.process.pid, "howhard worker long")[0]
    with transaction.atomic():  # so that it is not frozen in the middle of a heartbeat
        cancel(stuck)
        os.kill(worker, signal.SIGSTOP)
    following = enqueue(pay_bonuses, study.job_subject, study_id=study.pk)
    wait_until(Job.objects.filter(pk=following.pk, state="done").exists)
    assert Job.objects.get(pk=stuck.pk).state == "cancelled"
