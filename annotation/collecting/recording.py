"""Storing what a browser reports about its trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import UUID

from django.utils import timezone

from annotation.collecting.unshown import free_failed, free_unshown
from annotation.models import Enrolment, Response, Trial, TrialKind

TOO_QUICK_MS = 150  # less than it takes to see a picture and press a key
_REPORTED = """
    SELECT t.*, q.image_id, q.quota, (SELECT name FROM annotation_category WHERE id = q.category_id) AS asked_about,
        (SELECT count(*) FROM annotation_response WHERE enrolment_id = t.enrolment_id) AS earlier_answers
    FROM annotation_trial t JOIN annotation_question q ON q.id = t.question_id WHERE t.token = %s
"""


@dataclass(frozen=True)
class Report:
    """An answer with its time, or the reason why a trial is void."""

    trial: UUID
    answer: bool | None = None
    rt_ms: float | None = None
    void: str = ""
    timing: dict[str, Any] = field(default_factory=dict)


class Recorded(NamedTuple):
    touched: set[int]
    """The questions to recount."""
    feedback: dict[UUID, bool]
    """For each practice answer that can be graded, whether it was right."""
    times: list[float]
    """Of the answers that are new."""


def record(enrolment: Enrolment, reports: Sequence[Report]) -> Recorded:
    """An answer is stored whatever has happened to its lease since, and a report that comes twice is stored once."""
    touched, feedback, times = recorded = Recorded(set(), {}, [])
    for report in reports:
        trial: Any = next(iter(Trial.objects.raw(_REPORTED, [report.trial.hex])), None)
        if trial is None or trial.enrolment_id != enrolment.pk or trial.void_reason == Trial.VoidReason.LOAD_FAILED:
            continue
        if report.void == Trial.VoidReason.LOAD_FAILED and trial.state == Trial.State.RETURNED:
            free_unshown(enrolment, [report.trial], None)  # its lease ran out while the page waited for the photo
            continue
        if report.void and trial.state in (Trial.State.LEASED, Trial.State.RETURNED):
            trial.state, trial.void_reason = Trial.State.VOID, report.void
            if report.void == Trial.VoidReason.LOAD_FAILED:
                free_failed(enrolment, trial)
        elif report.rt_ms and not report.void and trial.state != Trial.State.ANSWERED:
            _store(enrolment, trial, report)
            trial.state, trial.void_reason = Trial.State.ANSWERED, ""
            times.append(report.rt_ms)
        trial.save(update_fields=["state", "void_reason"])
        if trial.kind != TrialKind.PRACTICE:
            touched |= {trial.question_id} if trial.quota else set()
        elif trial.state == Trial.State.ANSWERED and trial.question.is_established:
            feedback[trial.token] = trial.response.answer == Response.Answer.of(trial.question.true_answer)
    return recorded


def _store(enrolment: Enrolment, trial: Any, report: Report) -> None:
    """`trial` has the columns of `_REPORTED`."""
    assert report.rt_ms is not None
    now = timezone.now()
    passed_ms = (now - trial.leased_at).total_seconds() * 1000  # negative where the server's clock was set back
    Response.objects.create(
        enrolment=enrolment,
        image_id=trial.image_id,
        question_id=trial.question_id,
        trial=trial,
        kind=trial.kind,
        position=trial.earlier_answers + 1,
        sitting=trial.sitting,
        received_at=now,
        asked_about=trial.asked_about,
        answer=Response.Answer.of(report.answer),
        rt_ms=report.rt_ms,
        # The recount lifts this where the question still has room.
        surplus=trial.state != Trial.State.LEASED and trial.kind != TrialKind.PRACTICE and trial.quota > 0,
        too_quick=report.rt_ms < TOO_QUICK_MS,
        # Simulated people do not wait out their times.
        impossibly_long=0 <= passed_ms < report.rt_ms and not enrolment.study.simulated,
        **report.timing,
    )
