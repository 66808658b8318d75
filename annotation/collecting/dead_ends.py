"""Which ending someone gets. Only finishing and the gate's stop earn the reward, so each other way out has its own."""

from datetime import timedelta

from django.utils import timezone

from annotation.collecting.standing import Tally, is_stopped
from annotation.models import Enrolment, How, Study, Trial

LASTING_WHILE_THEIR_CAUSE_DOES = (How.SCREENED_OUT, How.DISMISSED, How.STUDY_CLOSED)
SPARE_VOIDS = 10
SPARE_FAILED_LOADS = 100  # more, because they use up no photo and the fault may be the server's


def may_go_on(person: Enrolment, tally: Tally) -> bool:
    """For someone who has ended: whether what stopped them is gone."""
    assert person.ending
    is_free = person.study.state != Study.State.CLOSED and not is_stopped(person, tally.record)
    return is_free and person.ending.how in LASTING_WHILE_THEIR_CAUSE_DOES and not person.invited


def before_more_trials(person: Enrolment, tally: Tally, wants_to_stop: bool) -> How | None:
    if person.study.state == Study.State.CLOSED:
        return at_closing(person, tally)
    if is_stopped(person, tally.record):
        return How.DISMISSED if person.standing_by_hand else How.SCREENED_OUT
    if not wants_to_stop:
        return None
    # Where no length is set, stopping is the usual way to finish.
    least = person.planned_questions if person.study.questions_per_person else person.study.qualifying_questions
    if _in_this_round(person, tally) >= max(least, 1):
        return How.FINISHED
    last = person.trials.filter(state__in=[Trial.State.ANSWERED, Trial.State.VOID]).order_by("pk").last()
    return How.TECHNICAL_FAILURE if last and last.void_reason == Trial.VoidReason.LOAD_FAILED else How.LEFT_EARLY


def after_voids(person: Enrolment, tally: Tally) -> How | None:
    """Each answer allows one more. Leases that ran out count as a void, or they could be taken again for ever."""
    (voids, failed_loads), answers = _voids(person), _in_this_round(person, tally)
    is_over = voids + person.lapses > SPARE_VOIDS + answers or failed_loads > SPARE_FAILED_LOADS + answers
    return How.TECHNICAL_FAILURE if is_over and answers < person.planned_questions else None


def at_closing(person: Enrolment, tally: Tally) -> How:
    return How.FINISHED if _in_this_round(person, tally) >= max(person.planned_questions, 1) else How.STUDY_CLOSED


def with_nothing_left(person: Enrolment, tally: Tally) -> How:
    """Running out of questions is finishing only for someone who was answering them."""
    answers = _in_this_round(person, tally)
    if answers >= max(person.planned_questions, 1):
        return How.FINISHED
    voids, failed_loads = _voids(person)
    if voids > answers or (failed_loads and not answers):
        return How.TECHNICAL_FAILURE
    was_away = timezone.now() - person.last_answer_at > timedelta(minutes=person.study.lease_minutes)
    return How.STUDY_FULL if was_away or not answers else How.FINISHED


def _voids(person: Enrolment) -> tuple[int, int]:
    """In this round: the void trials whose photo loaded, and the others."""
    voids = person.trials.filter(state=Trial.State.VOID, leased_at__gte=person.round_began_at)
    reasons = list(voids.values_list("void_reason", flat=True))
    failed_loads = reasons.count(Trial.VoidReason.LOAD_FAILED)
    return len(reasons) - failed_loads, failed_loads


def _in_this_round(person: Enrolment, tally: Tally) -> int:
    return tally.questions - person.earlier_answers
