"""Storing what a browser reports about its trials."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils import timezone

from annotation.models import Enrolment, Response, Trial, TrialKind

TOO_QUICK_MS = 150  # less than it takes to see a picture and press a key


@dataclass(frozen=True)
class Report:
    """An answer with its time, or the reason why a trial is void."""

    trial: UUID
    answer: bool | None = None
    rt_ms: float | None = None
    void: str = ""
    timing: dict[str, Any] = field(default_factory=dict)


def record(enrolment: Enrolment, reports: Sequence[Report]) -> tuple[set[int], dict[UUID, bool]]:
    """Returns the questions to recount, and for each practice answer that can be graded whether it was right.

    An answer is stored whatever has happened to its lease since, and a report that comes twice is stored once.
    """
    reported = Trial.objects.filter(token__in=[report.trial for report in reports]).select_related("question__category")
    trials = {trial.token: trial for trial in reported if trial.enrolment_id == enrolment.pk}
    for report in reports:
        if (trial := trials.get(report.trial)) is None:
            continue
        if report.void and trial.state in (Trial.State.LEASED, Trial.State.RETURNED):
            trial.state, trial.void_reason = Trial.State.VOID, report.void
        elif not report.void and trial.state != Trial.State.ANSWERED:
            _store(enrolment, trial, report)
            trial.state, trial.void_reason = Trial.State.ANSWERED, ""
        trial.save(update_fields=["state", "void_reason"])

    practice = [trial for trial in trials.values() if trial.kind == TrialKind.PRACTICE]
    feedback = {
        trial.token: trial.response.answer == Response.Answer.of(trial.question.true_answer)
        for trial in practice
        if trial.state == Trial.State.ANSWERED and trial.question.is_established
    }
    return {trial.question_id for trial in trials.values() if trial.question.quota and trial not in practice}, feedback


def _store(enrolment: Enrolment, trial: Trial, report: Report) -> None:
    assert report.rt_ms is not None
    question, now = trial.question, timezone.now()
    Response.objects.create(
        enrolment=enrolment,
        image_id=question.image_id,
        question=question,
        trial=trial,
        kind=trial.kind,
        position=enrolment.responses.count() + 1,
        sitting=trial.sitting,
        received_at=now,
        asked_about=question.category.name,
        answer=Response.Answer.of(report.answer),
        rt_ms=report.rt_ms,
        # The recount lifts this where the question still has room.
        surplus=trial.state != Trial.State.LEASED and trial.kind != TrialKind.PRACTICE and question.quota > 0,
        too_quick=report.rt_ms < TOO_QUICK_MS,
        # Simulated people do not wait out their times.
        impossibly_long=report.rt_ms > (now - trial.leased_at).total_seconds() * 1000 and not enrolment.study.simulated,
        **report.timing,
    )
