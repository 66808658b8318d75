"""A study's revision: a counter that rises whenever the answers that count in its scores change.

It is kept in parts. Each enrolment counts the changes to its own answers and standing, so that people at work never
wait for one shared row, and the study counts the rest.
"""

from django.db.models import F, Sum

from annotation.models import Study


def revision_of(study: Study) -> int:
    total = F("revision") + Sum("enrolments__revision", default=0)
    return Study.objects.annotate(total=total).values_list("total", flat=True).get(pk=study.pk)


def raise_revision(study: Study, by: int = 1) -> None:
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + by)
