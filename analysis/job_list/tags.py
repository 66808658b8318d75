"""The filters of `parts/job.html`."""

from typing import Any

from django import template

from analysis.job_list.kinds import detail_of
from analysis.job_list.seeing import Onlooker, with_its_like
from howhard.jobs.models import Job

register = template.Library()
register.filter(with_its_like)
register.filter(detail_of)


@register.filter
def waits_for(job: Job, user: Any) -> str:
    return Onlooker(user).waits_for(job)
