"""Uploads that were read, and wait for the researcher's word."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from analysis.uploads.tasks import import_results
from annotation.models import Study
from annotation.studies.lookup import lock_study
from howhard.jobs.models import Job
from howhard.jobs.queueing import jobs_of
from howhard.jobs.uploads import discard_uploads

KEPT_FOR = timedelta(days=1)


def is_waiting(job: Job) -> bool:
    """Its files were read, or their import failed, and they are not stored."""
    return job.state == Job.State.FAILED or bool(job.result and ("refusal" in job.result or not job.arguments["store"]))


def discard(job: Job) -> None:
    """With the earlier tries, whose summaries name files and people."""
    transaction.on_commit(lambda: discard_uploads(job))  # or a bucket that hangs would hold the database's lock
    jobs_of(import_results, job.subject).exclude(ended_at=None).delete()


def discard_abandoned_uploads() -> None:
    """They hold people's ids, and no erasure reaches them."""
    old = Job.objects.filter(task=import_results.name, ended_at__lt=timezone.now() - KEPT_FOR)
    for job in {job.subject: job for job in old.order_by("created_at")}.values():
        if is_waiting(job):
            with transaction.atomic():
                if study := Study.objects.filter(pk=job.arguments["study_id"]).first():
                    lock_study(study)
                if jobs_of(import_results, job.subject).first() == job:  # a later try has the same files
                    discard(job)
