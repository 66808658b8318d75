"""Forgetting old jobs."""

from datetime import timedelta

from django.utils import timezone

from howhard.bulk import batches
from howhard.jobs.models import Job

KEPT_FOR = timedelta(days=30)
_AT_ONCE = 500


def prune_jobs() -> None:
    """A study keeps its last job of each kind, which its pages show, and by which a failure is not repeated."""
    cutoff, seen, old = timezone.now() - KEPT_FOR, set(), []
    newest_first = Job.objects.values_list("pk", "ended_at", "subject", "task", "arguments__kind")
    for pk, ended_at, subject, *kind in newest_first.iterator():
        is_shown = subject.startswith("study:") and (subject, *kind) not in seen
        seen.add((subject, *kind))
        if ended_at and ended_at < cutoff and not is_shown:
            old.append(pk)
    for batch in batches(old, _AT_ONCE):
        Job.objects.filter(pk__in=batch).delete()
