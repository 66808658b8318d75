"""One exchange with an annotator's page: it sends what happened, and learns what to do next."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from annotation.collecting.absence import settle_absent
from annotation.collecting.leasing import AHEAD, Lease, Leaser
from annotation.collecting.recording import Report, record
from annotation.collecting.standing import lock_enrolment, reassess
from annotation.models import Enrolment, Study, Trial

UNGUESSABLE = random.SystemRandom()


@dataclass(frozen=True)
class Message:
    sitting: str
    """A random id of this page load."""
    opening: bool = False
    """True for a page's first message, with which it takes over from any other."""
    reports: Sequence[Report] = ()
    unstarted: Collection[UUID] = ()
    """With `opening`: the leases that this tab knows it never showed before it was reloaded."""
    stop: bool = False
    """The person wants to end here."""


@dataclass
class Reply:
    enrolment: Enrolment
    stage: str
    """practice, qualifying, main, the person's outcome, or elsewhere when another page has taken over."""
    feedback: dict[UUID, bool]
    trials: list[Lease] = field(default_factory=list)
    answered: int = 0
    """In the practice while that lasts, then after it."""
    is_done: bool = False
    """Nothing is left for this person."""


def exchange(enrolment_id: int, message: Message, rng: random.Random | None = None, ahead: int = AHEAD) -> Reply:
    reply = _store_and_lease(enrolment_id, message, rng or UNGUESSABLE, ahead)
    if reply.is_done and settle_absent():  # what they gave back may be work for this person
        reply = _store_and_lease(enrolment_id, message, rng or UNGUESSABLE, ahead)
    if reply.is_done:
        reply.enrolment = _finish(enrolment_id)
        reply.stage = reply.enrolment.outcome
    return reply


@transaction.atomic
def _store_and_lease(enrolment_id: int, message: Message, rng: random.Random, ahead: int) -> Reply:
    enrolment = lock_enrolment(enrolment_id)
    touched, feedback = record(enrolment, message.reports)
    if message.opening and message.sitting != enrolment.sitting:
        touched |= _take_over(enrolment, message)
    is_current = message.sitting == enrolment.sitting
    if is_current and not enrolment.outcome:
        _note_presence(enrolment, has_worked=any(not report.void for report in message.reports))
        if message.stop:  # where no length is set, stopping is the usual way to finish
            is_early = enrolment.study.questions_per_person is not None
            enrolment.outcome = Enrolment.Outcome.LEFT_EARLY if is_early else Enrolment.Outcome.FINISHED
    tally = reassess(enrolment, touched)

    if enrolment.outcome or not is_current:
        return Reply(enrolment, enrolment.outcome or "elsewhere", feedback)
    leaser = Leaser(enrolment, tally, rng)
    if enrolment.study.state == Study.State.CLOSED:
        return Reply(enrolment, leaser.stage, feedback, is_done=True)
    trials = leaser.top_up(ahead)
    answered = tally.practice if leaser.stage == "practice" else tally.questions
    return Reply(enrolment, leaser.stage, feedback, trials, answered, not (trials or leaser.others_hold_the_rest()))


@transaction.atomic
def _finish(enrolment_id: int) -> Enrolment:
    enrolment = lock_enrolment(enrolment_id)
    enrolment.outcome = enrolment.outcome or Enrolment.Outcome.FINISHED
    reassess(enrolment)
    return enrolment


def _take_over(enrolment: Enrolment, message: Message) -> set[int]:
    """Any other lease may have been on a screen, so it is void."""
    enrolment.sitting = message.sitting
    leases = enrolment.trials.filter(state=Trial.State.LEASED)
    doubtful = leases.exclude(token__in=message.unstarted)
    questions = set(doubtful.values_list("question", flat=True))
    doubtful.update(state=Trial.State.VOID, void_reason=Trial.VoidReason.RELOADED)
    leases.update(sitting=message.sitting)
    return questions


def _note_presence(enrolment: Enrolment, has_worked: bool) -> None:
    """A long gap earns nothing, unless answers were given in it, as in an outage; then it earns one lease's length."""
    now, lease = timezone.now(), timedelta(minutes=enrolment.study.lease_minutes)
    if has_worked or (enrolment.present_until and now <= enrolment.present_until):
        enrolment.active_seconds += min(now - enrolment.last_seen_at, lease).total_seconds()
    enrolment.last_seen_at, enrolment.present_until = now, now + lease
