"""Applying the gate to a person, and what follows for their questions."""

from statistics import median

from django.db import transaction

from annotation.collecting.enrolments import lock_enrolment as lock_enrolment
from annotation.collecting.enrolments import save_enrolment
from annotation.collecting.gate import Gate, Verdict
from annotation.collecting.quota import recount
from annotation.collecting.tally import Tally
from annotation.models import Enrolment, Standing, StandingChange, Study, Trial, TrialKind
from howhard.errors import HowhardError
from howhard.statements import Pipeline, Statement

_ANSWERS = Statement("""
    SELECT r.position, r.id, r.rt_ms, r.kind, r.true_answer, q.retired, r.correct, r.too_quick OR r.impossibly_long
    FROM annotation_response r LEFT JOIN annotation_question q ON q.id = r.question_id
    WHERE r.enrolment_id = :enrolment
""")


def gate_of(study: Study) -> Gate:
    return Gate(study.accuracy_threshold, study.qualifying_questions, study.gate_rule)


def reassess(enrolment: Enrolment, touched: set[int] | None = None) -> Tally:
    """Judge a locked enrolment, save it, and recount `touched` along with the questions that the verdict affects."""
    touched, database = set(touched or ()), Pipeline()
    tally = replay(database, enrolment)
    verdict = _verdict(enrolment, tally)

    held_places = _holds_places(Enrolment.objects.only("standing", "present_until").get(pk=enrolment.pk))
    was_trusted = enrolment.standing == Standing.TRUSTED
    enrolment.standing = enrolment.standing_by_hand or verdict.standing
    enrolment.revision += was_trusted != (enrolment.standing == Standing.TRUSTED)
    is_excluded = enrolment.standing == Standing.EXCLUDED
    if enrolment.outcome not in (Enrolment.Outcome.FINISHED, Enrolment.Outcome.LEFT_EARLY):
        # These two last only while their cause does, so someone who was stopped by a wrong label can go on.
        enrolment.outcome = ""
        if is_excluded and (verdict.stop or enrolment.standing_by_hand):
            enrolment.outcome = Enrolment.Outcome.SCREENED_OUT if verdict.stop else Enrolment.Outcome.DISMISSED
    if enrolment.outcome:
        enrolment.present_until = None
    save_enrolment(database, enrolment, tally)
    database.flush()

    if enrolment.present_until is None:
        touched |= _take_back_leases(enrolment)
    if held_places != _holds_places(enrolment):
        counted = enrolment.responses.exclude(kind=TrialKind.PRACTICE).filter(question__quota__gt=0)
        # Someone who comes back queues behind those who took their places.
        counted.update(surplus=not held_places)
        touched.update(counted.values_list("question", flat=True))
    recount(touched)
    return tally


def changes_nothing(enrolment: Enrolment, tally: Tally) -> bool:
    """True where the person is at work, and `reassess` would leave them as they stand."""
    if enrolment.outcome or enrolment.present_until is None or enrolment.standing == Standing.EXCLUDED:
        return False
    return enrolment.standing == (enrolment.standing_by_hand or _verdict(enrolment, tally).standing)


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


def _holds_places(enrolment: Enrolment) -> bool:
    """Someone who left before the gate could judge them is not excluded, but their questions go to others."""
    is_at_work = enrolment.present_until is not None
    return enrolment.standing == Standing.TRUSTED or (enrolment.standing == Standing.PROVISIONAL and is_at_work)


def _verdict(enrolment: Enrolment, tally: Tally) -> Verdict:
    has_left = enrolment.present_until is None
    return gate_of(enrolment.study).verdict(tally.judged, has_left) if enrolment.gated else Verdict("trusted")


def replay(database: Pipeline, enrolment: Enrolment) -> Tally:
    tally, gate, times = Tally(), gate_of(enrolment.study), []
    for *_, rt_ms, kind, true_answer, retired, correct, flagged in sorted(
        database.rows(_ANSWERS, enrolment=enrolment.pk)
    ):
        tally.add(gate, kind, true_answer, retired, correct, flagged)
        if rt_ms is not None and kind != TrialKind.PRACTICE and not retired:
            times.append(rt_ms)
    enrolment.median_seconds = median(times) / 1000 if times else None
    return tally


def _take_back_leases(enrolment: Enrolment) -> set[int]:
    """Practice and gold trials keep nobody waiting, so a person who is only away finds them again."""
    leases = enrolment.trials.filter(state=Trial.State.LEASED)
    if not enrolment.outcome:
        leases = leases.filter(question__quota__gt=0).exclude(kind=TrialKind.PRACTICE)
    questions = set(leases.values_list("question", flat=True))
    leases.update(state=Trial.State.RETURNED)
    return questions
