"""Keeping each question at exactly its quota.

`Question.open_slots` goes down by one when a question is leased. Every other event calls `recount`, which derives the
slots and the surplus marks afresh from the trials, so that no sequence of events can make them drift.
"""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from annotation.models import Question, Response, Standing, Study, Trial, TrialKind

_CHUNK = 500


def recount(question_ids: Collection[int]) -> None:
    """Call it once a transaction, after changing the trials and people concerned."""
    ordered = sorted(question_ids)
    for start in range(0, len(ordered), _CHUNK):
        _recount(ordered[start : start + _CHUNK])


@transaction.atomic
def apply_quotas(study: Study) -> None:
    """After a change to the questions, to the gold set or to the number of answers wanted."""
    wanted = Q(retired=False, image__gold=False) & ~Q(image__content_hash="")
    quota = study.answers_per_question
    stale = study.questions.filter((wanted & ~Q(quota=quota)) | (~wanted & Q(quota__gt=0)))
    stale_ids = list(stale.select_for_update(no_key=True, of=["self"]).order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(stale_ids), _CHUNK):
        chunk = Question.objects.filter(pk__in=stale_ids[start : start + _CHUNK])
        chunk.filter(wanted).update(quota=quota, open_slots=quota)
        chunk.exclude(wanted).update(quota=0, open_slots=0)
        recount(set(Trial.objects.filter(question__in=chunk).values_list("question", flat=True)))


def _recount(question_ids: list[int]) -> None:
    locked = Question.objects.filter(pk__in=question_ids).select_for_update(no_key=True).order_by("pk")
    questions = list(locked.values_list("pk", "quota", "open_slots"))
    # One statement, so that a lease which another transaction is turning into an answer is seen exactly once.
    holding = (
        Trial.objects.filter(question__in=question_ids, state__in=[Trial.State.LEASED, Trial.State.ANSWERED])
        .exclude(kind=TrialKind.PRACTICE)
        .exclude(enrolment__standing=Standing.EXCLUDED)
    )
    claims = defaultdict(list)
    for question, trial, response, surplus in holding.values_list("question", "pk", "response", "response__surplus"):
        # Counted answers keep their places, then leases; a surplus answer moves up when a place comes free.
        claims[question].append((bool(surplus), response is None, trial, response))

    to_mark = defaultdict(list)
    to_open = defaultdict(list)
    for question, quota, open_slots in questions:
        for place, (was_surplus, _, _, response) in enumerate(sorted(claims[question])):
            is_surplus = 0 < quota <= place
            if response and is_surplus != was_surplus:
                to_mark[is_surplus].append(response)
        if (slots := max(quota - len(claims[question]), 0)) != open_slots:
            to_open[slots].append(question)
    for is_surplus, responses in to_mark.items():
        Response.objects.filter(pk__in=responses).update(surplus=is_surplus)
    for slots, ids in to_open.items():
        Question.objects.filter(pk__in=ids).update(open_slots=slots)
