"""A file that a job writes, such as a report. It is kept as the job's upload, and so is deleted a day later."""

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


class JobFile(NamedTuple):
    task: Task
    """It takes `place`, to write to."""
    subject: str

    @property
    def job(self) -> Job | None:
        job = jobs_of(self.task, self.subject).first()
        return None if job and job.ended_at and timezone.now() - job.ended_at > _OFFERED_FOR else job

    def start(self, user_id: int | None, **arguments: Any) -> None:
        """In place of the last one, unless that is the same and still under way, as after a second click."""
        job = self.job
        if not job or job.is_over or job.arguments != {**arguments, "place": job.arguments["place"]}:
            self.discard()
            enqueue(self.task, self.subject, user_id, place=new_place(), **arguments)

    def discard(self) -> None:
        for job in jobs_of(self.task, self.subject).exclude(state=Job.State.CANCELLED):
            (give_up if job.is_over else cancel)(job)

    def download(self, name: str) -> FileResponse:
        if (job := self.job) and job.state == Job.State.DONE:
            try:
                return FileResponse(storage.fetch(job.arguments["place"]), as_attachment=True, filename=name)
            except FileNotFoundError:
                job.delete()
        raise HowhardError("that file is not there, or no longer; make it again")
