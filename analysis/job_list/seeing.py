"""Which jobs a researcher sees, and what each waits for. Of anyone else's job they learn only that it is ahead."""

from functools import cached_property

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet
from django.template.defaultfilters import pluralize

from analysis.job_list.kinds import kind_of
from annotation.models import Study
from howhard.jobs.models import Job
from howhard.jobs.presence import workers_by_queue

ENDED_BADLY = (Job.State.FAILED, Job.State.CANCELLED)
_NAMED = 2


class Onlooker:
    def __init__(self, user: AbstractBaseUser | AnonymousUser) -> None:
        self.user = user

    @cached_property
    def studies(self) -> dict[str, Study]:
        """By their jobs' subject."""
        return {study.job_subject: study for study in Study.objects.visible_to(self.user).only("slug", "name", "owner")}

    def jobs(self) -> QuerySet[Job]:
        own = Q(started_by=self.user.pk) & ~Q(subject__startswith="study:")
        return Job.objects.filter(own | Q(subject__in=self.studies), part_of=None).defer("result")

    def waits_for(self, job: Job) -> str:
        """A sentence, for a job that is queued. A queue's workers take its jobs in the order in which they came."""
        if job.state != Job.State.QUEUED:
            return ""
        if job.step:  # it was handed back, and says why
            return f"{job.step}."
        is_ahead = Q(state=Job.State.RUNNING) | Q(state=Job.State.QUEUED, created_at__lt=job.created_at)
        ahead = is_ahead & Q(queue=job.queue, part_of=None)
        if not self._workers.get(job.queue):
            return f"Waiting for a worker, and none runs. If this lasts, ask an admin to start worker “{job.queue}”."
        if not (count := Job.objects.filter(ahead).count()):
            return "Waiting for a worker…"
        seen = list(self.jobs().filter(ahead).order_by("-state", "created_at"))
        parts = [self._named(each) for each in seen[:_NAMED]]
        if more := len(seen[_NAMED:]):
            parts.append(f"{more:,} more of yours")
        if (others := count - len(seen)) > 0:
            parts.append(f"{others:,} job{pluralize(others)} that {pluralize(others, 'is,are')} not yours")
        return f"Waiting behind {' and '.join(filter(None, (', '.join(parts[:-1]), parts[-1])))}."

    @cached_property
    def _workers(self) -> dict[str, int]:
        return workers_by_queue()

    def _named(self, job: Job) -> str:
        study = self.studies.get(job.subject)
        return f"“{kind_of(job).title}”" + (f" in {study.name}" if study else "")


def with_its_like(newest: Job | None) -> list[Job]:
    """All that a page must show beside its newest job of a kind, oldest first.

    That is each that runs or waits, and each that ended badly after the newest was started: whoever started that one
    cannot have seen it.
    """
    if not newest:
        return []
    alike = Job.objects.filter(task=newest.task, subject=newest.subject).exclude(pk=newest.pk).defer("result")
    if (name := kind_of(newest).apart_by) in newest.arguments:
        alike = alike.filter(**{f"arguments__{name}": newest.arguments[name]})
    unseen = Q(ended_at=None) | Q(state__in=ENDED_BADLY, ended_at__gt=newest.created_at)
    return [*alike.filter(unseen).order_by("created_at"), newest]
