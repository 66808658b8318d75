"""Applying the gate to a person, and what follows for their questions."""

from statistics import median

from django.db import transaction

from annotation.collecting.gate import Answer, Gate, Verdict
from annotation.collecting.quota import recount
from annotation.models import Enrolment, Standing, StandingChange, Study, Trial, TrialKind
from howhard.errors import HowhardError


def gate_of(study: Study) -> Gate:
    return Gate(study.accuracy_threshold, study.qualifying_questions, study.gate_rule)


def lock_enrolment(pk: int) -> Enrolment:
    """Also locks the annotator, who may be in two studies at once and must not be handed one picture by both."""
    rows = Enrolment.objects.select_related("study", "annotator")
    return rows.select_for_update(no_key=True, of=["self", "annotator"]).get(pk=pk)


def reassess(enrolment: Enrolment, touched: set[int] | None = None) -> None:
    """Judge a locked enrolment, save it, and recount `touched` along with the questions that the verdict affects."""
    touched = set(touched or ())
    answers = _tally(enrolment)
    has_left = enrolment.present_until is None
    verdict = gate_of(enrolment.study).judge(answers, has_left) if enrolment.gated else Verdict("trusted")

    was_excluded = enrolment.standing == Standing.EXCLUDED
    enrolment.standing = enrolment.standing_by_hand or verdict.standing
    is_excluded = enrolment.standing == Standing.EXCLUDED
    if enrolment.outcome not in (Enrolment.Outcome.FINISHED, Enrolment.Outcome.LEFT_EARLY):
        # These two last only while their cause does, so someone who was stopped by a wrong label can go on.
        enrolment.outcome = ""
        if is_excluded and (verdict.stop or enrolment.standing_by_hand):
            enrolment.outcome = Enrolment.Outcome.SCREENED_OUT if verdict.stop else Enrolment.Outcome.DISMISSED
    if enrolment.outcome:
        enrolment.present_until = None
    enrolment.save()

    if enrolment.present_until is None:
        touched |= _take_back_leases(enrolment)
    if was_excluded != is_excluded:
        counted = enrolment.responses.exclude(kind=TrialKind.PRACTICE).filter(question__quota__gt=0)
        # Someone who comes back queues behind those who took their places.
        counted.update(surplus=was_excluded)
        touched.update(counted.values_list("question", flat=True))
    recount(touched)


def reassess_everyone(study: Study) -> None:
    """After a change to the gate or to what counts."""
    for pk in study.enrolments.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            reassess(lock_enrolment(pk))


@transaction.atomic
def overrule(enrolment: Enrolment, standing: str, reason: str, by_id: int | None) -> None:
    """Exclude or trust someone by hand, or with an empty `standing` leave them to the gate again."""
    if standing not in (Standing.TRUSTED, Standing.EXCLUDED, ""):
        raise HowhardError("a person can be trusted, excluded or left to the gate")
    enrolment = lock_enrolment(enrolment.pk)
    enrolment.standing_by_hand = standing
    StandingChange.objects.create(enrolment=enrolment, standing_by_hand=standing, reason=reason, by_id=by_id)
    reassess(enrolment)


def _tally(enrolment: Enrolment) -> list[Answer]:
    """The answers that are judged, in order. Their totals go on the enrolment, so that pages need not count."""
    judged = enrolment.responses.exclude(kind=TrialKind.PRACTICE).exclude(question__retired=True).order_by("position")
    rows = judged.values_list("correct", "kind", "rt_ms", "too_quick", "impossibly_long", named=True)
    times = [row.rt_ms for row in rows if row.rt_ms is not None]
    enrolment.answers, enrolment.right_answers = len(rows), sum(row.correct for row in rows)
    enrolment.flagged_answers = sum(row.too_quick or row.impossibly_long for row in rows)
    enrolment.median_seconds = median(times) / 1000 if times else None
    return [Answer(row.correct, row.kind == TrialKind.GOLD) for row in rows]


def _take_back_leases(enrolment: Enrolment) -> set[int]:
    """Practice and gold trials keep nobody waiting, so a person who is only away finds them again."""
    leases = enrolment.trials.filter(state=Trial.State.LEASED)
    if not enrolment.outcome:
        leases = leases.filter(question__quota__gt=0).exclude(kind=TrialKind.PRACTICE)
    questions = set(leases.values_list("question", flat=True))
    leases.update(state=Trial.State.RETURNED)
    return questions
