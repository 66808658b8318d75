"""Whether a study's scores still reflect its answers."""

import hashlib

from django.db.models import Count, Sum

from analysis.models import ScoreSet
from annotation.models import Standing, Study

OUT_OF_DATE = "The trusted answers have changed since these scores were made; score again to bring them up to date."


def answers_version(study: Study) -> str:
    """Changes with any trusted answer, with who is trusted, and with which questions are retired."""
    people = study.enrolments.filter(standing=Standing.TRUSTED).aggregate(Count("pk"), Sum("pk"), Sum("answers"))
    retired = sorted(study.questions.filter(retired=True).values_list("pk", flat=True))
    return hashlib.sha256(repr((people, retired)).encode()).hexdigest()


def is_out_of_date(score_set: ScoreSet) -> bool:
    return score_set.answers_version not in ("", answers_version(score_set.study))
