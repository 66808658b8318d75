"""People who walk away strand nothing, and a closed study leaves nobody without an ending."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.collecting.dead_ends import at_closing
from annotation.collecting.standing import lock_enrolment, reassess, take_back_leases, tally_of
from annotation.models import Enrolment, Study
from annotation.pay.endings import end


def settle_absent() -> int:
    """Take back the leases of everyone whose time ran out, and apply the final rule to them. Returns how many."""
    absent = list(Enrolment.objects.filter(present_until__lt=timezone.now()).values_list("pk", flat=True))
    for pk in absent:
        with suppress(Enrolment.DoesNotExist), transaction.atomic():  # erased meanwhile
            enrolment = lock_enrolment(pk)
            reassess(enrolment, lapse_if_due(enrolment))  # they may have come back just now
    return len(absent)


def lapse_if_due(enrolment: Enrolment) -> set[int]:
    """Of a locked enrolment, which the caller saves. Returns the questions to recount."""
    if not (enrolment.present_until and enrolment.present_until < timezone.now()):
        return set()
    enrolment.present_until, questions = None, take_back_leases(enrolment)
    enrolment.lapses += bool(questions) or enrolment.holds_places  # otherwise they kept nobody waiting
    return questions


def shorten_overlong_leases() -> None:
    """After the clock was set back, people who have left would hold their places for that much longer."""
    ahead = Enrolment.objects.filter(present_until__gt=timezone.now())
    for pk, until, minutes in ahead.values_list("pk", "present_until", "study__lease_minutes"):
        if until and until > (latest := timezone.now() + timedelta(minutes=minutes)):
            Enrolment.objects.filter(pk=pk, present_until=until).update(present_until=latest)


def settle_closed() -> None:
    """Ends everyone who is still in a closed study, whether at work or away."""
    inside = Enrolment.objects.filter(study__state=Study.State.CLOSED, ending=None).exclude(protocol=None)
    for pk in list(inside.values_list("pk", flat=True)):
        with suppress(Enrolment.DoesNotExist), transaction.atomic():
            enrolment = lock_enrolment(pk)
            if not enrolment.ending_id and enrolment.study.state == Study.State.CLOSED:
                tally = tally_of(enrolment)
                end(enrolment, at_closing(enrolment, tally), tally.questions)
                reassess(enrolment, tally=tally)
