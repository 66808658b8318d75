"""People who walk away strand nothing."""

from django.db import transaction
from django.utils import timezone

from annotation.collecting.standing import lock_enrolment, reassess
from annotation.models import Enrolment


def settle_absent() -> int:
    """Take back the leases of everyone whose time ran out, and apply the final rule to them. Returns how many."""
    now = timezone.now()
    absent = list(Enrolment.objects.filter(present_until__lt=now).values_list("pk", flat=True))
    for pk in absent:
        with transaction.atomic():
            enrolment = lock_enrolment(pk)
            if enrolment.present_until and enrolment.present_until < now:  # they may have come back just now
                enrolment.present_until = None
                reassess(enrolment)
    return len(absent)
