"""How a study is going."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from statistics import median
from typing import Any

from django.db.models import CharField, Count, QuerySet, Sum
from django.db.models.functions import Cast
from django.utils import timezone

from annotation.collecting.lifecycle import is_complete
from annotation.models import Enrolment, Response, Standing, Study, Trial, TrialKind

RECENT = timedelta(minutes=10)


def counted_answers(study: Study) -> QuerySet[Response]:
    """The trusted answers that fill the quotas."""
    trusted = Response.objects.filter(enrolment__study=study, enrolment__standing=Standing.TRUSTED)
    return trusted.filter(question__quota__gt=0, surplus=False).exclude(kind=TrialKind.PRACTICE)


def study_progress(study: Study) -> dict[str, Any]:
    now = timezone.now()
    wanted = study.questions.aggregate(answers=Sum("quota", default=0))["answers"]
    by_question = Counter(counted_answers(study).values_list("question", flat=True))
    coverage = Counter(by_question.values())
    coverage[0] = study.questions.filter(quota__gt=0).count() - len(by_question)
    standings = dict(study.enrolments.values_list("standing").annotate(people=Count("pk")))
    working = study.enrolments.filter(present_until__gte=now).count()
    return {
        "state": study.state,
        "complete": is_complete(study),
        "answers_wanted": wanted,
        "answers_counted": by_question.total(),
        "responses": Response.objects.filter(enrolment__study=study).count(),
        "questions_by_answers": [coverage[count] for count in range(max(study.answers_per_question, *coverage) + 1)],
        "annotators": {standing: standings.get(standing, 0) for standing in Standing.values},
        "working_now": working,
        "minutes_left": _minutes_left(study, wanted - by_question.total()) if working else None,
    }


def answers_over_time(study: Study, points: int = 200) -> list[tuple[str, int]]:
    """Times, each with the number of counted answers by then."""
    # As text, because making a datetime of each row would take longer than all the rest of the page.
    times = list(
        counted_answers(study).order_by("received_at").values_list(Cast("received_at", CharField()), flat=True)
    )
    counts = sorted({1 + (len(times) - 1) * step // (points - 1) for step in range(points)}) if times else []
    return [(datetime.fromisoformat(times[count - 1]).replace(tzinfo=None).isoformat(), count) for count in counts]


def annotator_rows(study: Study) -> list[dict[str, Any]]:
    """Each person with their pace, flags and void trials, in a number of queries that does not grow."""
    times, flagged = defaultdict(list), Counter[int]()
    responses = Response.objects.filter(enrolment__study=study, rt_ms__isnull=False).exclude(kind=TrialKind.PRACTICE)
    for person, time, quick, long in responses.values_list("enrolment", "rt_ms", "too_quick", "impossibly_long"):
        times[person].append(time or 0)
        flagged[person] += quick or long
    voids = Trial.objects.filter(enrolment__study=study, state=Trial.State.VOID)
    void_count = dict(voids.values_list("enrolment").annotate(trials=Count("pk")))
    people: QuerySet[Enrolment] = study.enrolments.select_related("annotator").order_by("-pk")
    return [
        {
            "enrolment": person,
            "median_seconds": median(times[person.pk]) / 1000 if times[person.pk] else None,
            "flagged": flagged[person.pk],
            "voided": void_count.get(person.pk, 0),
        }
        for person in people
    ]


def _minutes_left(study: Study, answers_left: int) -> float | None:
    """At the pace of the last few minutes."""
    now = timezone.now()
    recent = list(counted_answers(study).filter(received_at__gte=now - RECENT).values_list("received_at", flat=True))
    if len(recent) < 10:
        return None
    return answers_left * (now - min(recent)).total_seconds() / 60 / len(recent)
