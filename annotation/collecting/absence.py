"""People who walk away strand nothing, and a closed study leaves nobody without an ending."""

from contextlib import suppress

from django.db import transaction
from django.utils import timezone

from annotation.collecting.dead_ends import at_closing
from annotation.collecting.standing import lock_enrolment, reassess, tally_of
from annotation.models import Enrolment, Study
from annotation.pay.endings import end


def settle_absent() -> int:
    """Take back the leases of everyone whose time ran out, and apply the final rule to them. Returns how many."""
    now = timezone.now()
    absent = list(Enrolment.objects.filter(present_until__lt=now).values_list("pk", flat=True))
    for pk in absent:
        with suppress(Enrolment.DoesNotExist), transaction.atomic():  # erased meanwhile
            enrolment = lock_enrolment(pk)
            if enrolment.present_until and enrolment.present_until < now:  # they may have come back just now
                enrolment.present_until = None
                reassess(enrolment)
    return len(absent)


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
