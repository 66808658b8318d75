"""The lists that pay people. Whoever worked is on one, trusted or not."""

from collections.abc import Iterator
from decimal import ROUND_UP, Decimal

from django.db.models import QuerySet

from annotation.collecting.recruiting import completion
from annotation.models import Annotator, Enrolment, Study
from howhard.files.csv_export import csv_lines

CENT = Decimal("0.01")
APPROVED = (Enrolment.Outcome.FINISHED, Enrolment.Outcome.SCREENED_OUT)


def earned(enrolment: Enrolment) -> Decimal:
    """Their time at the study's hourly rate, rounded up."""
    return (Decimal(round(enrolment.active_seconds)) * enrolment.study.hourly_rate / 3600).quantize(CENT, ROUND_UP)


def approval_lines(study: Study) -> Iterator[str]:
    """Prolific ids, one a line, for its bulk approval."""
    return (f"{person.annotator.external_id}\n" for person in _from_prolific(study).filter(outcome__in=APPROVED))


def bonus_lines(study: Study, reward: Decimal) -> Iterator[str]:
    """`id,amount` with no header, for Prolific's bulk bonus: what each person's time is worth above the reward.

    Someone who stopped part-way is not approved, and so gets all that they earned this way.
    """
    for person in _from_prolific(study).filter(present_until=None):
        if (bonus := earned(person) - (reward if person.outcome in APPROVED else 0)) > 0:
            yield f"{person.annotator.external_id},{bonus.quantize(CENT, ROUND_UP)}\n"


def payment_lines(study: Study) -> Iterator[str]:
    """Everyone who joined, also those who left part-way, with the code that they were shown."""
    header = ["annotator", "source", "platform_id", "code", "outcome", "standing", "answers", "minutes", "earned"]
    return csv_lines(header, map(_payment_row, study.enrolments.select_related("annotator").order_by("pk")))


def _payment_row(person: Enrolment) -> list[object]:
    annotator = person.annotator
    return [
        annotator.pseudonym,
        annotator.source,
        annotator.platform_id,
        completion(person).code if person.outcome else "",
        person.outcome or "unfinished",
        person.standing,
        person.answers,
        round(person.active_seconds / 60, 1),
        earned(person),
    ]


def _from_prolific(study: Study) -> QuerySet[Enrolment]:
    return (
        study.enrolments.filter(annotator__source=Annotator.Source.PROLIFIC).select_related("annotator").order_by("pk")
    )
