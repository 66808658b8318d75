"""A report that a job writes. Its file is kept as the job's upload, and so is deleted a day later."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.http import FileResponse
from django.utils import timezone

from howhard import storage
from howhard.errors import HowhardError
from howhard.jobs.models import Job
from howhard.jobs.queueing import cancel, enqueue, give_up, jobs_of
from howhard.jobs.registry import Task
from howhard.jobs.uploads import KEPT_AT_LEAST, new_place

_OFFERED_FOR = KEPT_AT_LEAST - timedelta(hours=1)


class ReportFile(NamedTuple):
    task: Task
    """It takes `report`, the place to write to, and `version`."""
    subject: str
    version: str
    """Of what the report is about. One of another version is never offered."""

    @property
    def job(self) -> Job | None:
        job = jobs_of(self.task, self.subject).first()
        is_old = job and job.ended_at and timezone.now() - job.ended_at > _OFFERED_FOR
        return job if job and not is_old and job.arguments["version"] == self.version else None

    @property
    def is_ready(self) -> bool:
        return bool((job := self.job) and job.state == Job.State.DONE)

    def start(self, user_id: int | None, **arguments: Any) -> None:
        if not ((job := self.job) and job.state in (Job.State.QUEUED, Job.State.RUNNING, Job.State.DONE)):
            discard_reports(self.subject)
            enqueue(self.task, self.subject, user_id, report=new_place(), version=self.version, **arguments)

    def download(self, name: str) -> FileResponse:
        if (job := self.job) and job.state == Job.State.DONE:
            try:
                file = storage.fetch(job.arguments["report"])
            except FileNotFoundError:
                give_up(job)
            else:
                return FileResponse(file, as_attachment=True, filename=name, content_type="text/html; charset=utf-8")
        raise HowhardError("there is no report of these photos and scores as they are now; make it again")


def discard_reports(subject: str) -> None:
    for job in Job.objects.filter(subject=subject, arguments__has_key="report").exclude(state=Job.State.CANCELLED):
        (give_up if job.is_over else cancel)(job)
