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
    """Returns the questions to recount, and for each practice answer whether it was right.

    An answer is stored whatever has happened to its lease since, and a report that comes twice is stored once.
    """
    if not reports:
        return set(), {}
    own = enrolment.trials.filter(token__in=[report.trial for report in reports]).select_related("question")
    trials = {trial.token: trial for trial in own}
    position = enrolment.responses.count()
    touched, feedback = set(), {}
    answers: list[Response] = []
    for report in reports:
        if (trial := trials.get(report.trial)) is None:
            continue
        if report.void and trial.state in (Trial.State.LEASED, Trial.State.RETURNED):
            trial.state, trial.void_reason = Trial.State.VOID, report.void
            trial.save(update_fields=["state", "void_reason"])
        elif not report.void and trial.state != Trial.State.ANSWERED:
            answers.append(_response(trial, report, position + len(answers) + 1))
            trial.state, trial.void_reason = Trial.State.ANSWERED, ""
        if trial.kind == TrialKind.PRACTICE and trial.state == Trial.State.ANSWERED:
            feedback[trial.token] = trial.response.correct
        elif trial.question.quota:
            touched.add(trial.question_id)
    if answers:
        Response.objects.bulk_create(answers)
        answered = Trial.objects.filter(pk__in=[answer.trial_id for answer in answers])
        answered.update(state=Trial.State.ANSWERED, void_reason="")
    return touched, feedback


def _response(trial: Trial, report: Report, position: int) -> Response:
    assert report.rt_ms is not None
    question = trial.question
    is_late = trial.state != Trial.State.LEASED and trial.kind != TrialKind.PRACTICE and question.quota > 0
    seen_to_pass_ms = (timezone.now() - trial.leased_at).total_seconds() * 1000
    simulated = trial.enrolment.study.simulated  # simulated people do not wait out their times
    return Response(
        enrolment=trial.enrolment,
        image_id=question.image_id,
        question=question,
        trial=trial,
        kind=trial.kind,
        position=position,
        sitting=trial.sitting,
        true_answer=question.true_answer,
        correct=report.answer == question.true_answer,
        rt_ms=report.rt_ms,
        surplus=is_late,  # the recount lifts this where the question still has room
        too_quick=report.rt_ms < TOO_QUICK_MS,
        impossibly_long=report.rt_ms > seen_to_pass_ms and not simulated,
        **report.timing,
    )
