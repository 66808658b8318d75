"""One exchange with an annotator's page: it sends what happened, and learns what to do next."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from annotation.collecting.absence import settle_absent
from annotation.collecting.enrolments import lock_by_token, save_enrolment
from annotation.collecting.leases import Lease
from annotation.collecting.leasing import AHEAD, Leaser
from annotation.collecting.quota import keep_place
from annotation.collecting.recording import Report, record
from annotation.collecting.standing import changes_nothing, reassess, replay
from annotation.collecting.tally import Tally
from annotation.models import Enrolment, Study, Trial, TrialKind
from howhard.statements import Pipeline

REPLAY_EVERY = 50
"""Answers. It brings the median time up to date, and the count of gold after a change to the set."""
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


def exchange(token: str, message: Message, rng: random.Random | None = None, ahead: int = AHEAD) -> Reply:
    """Raises Enrolment.DoesNotExist for a token that is not known."""
    rng = rng or UNGUESSABLE
    with (database := Pipeline()).transaction():
        reply, is_done = _exchange(database, token, message, rng, ahead)
    if is_done and settle_absent():  # what they gave back may be work for this person
        with database.transaction():
            reply, is_done = _exchange(database, token, message, rng, ahead)
    if is_done:
        with database.transaction():
            reply.enrolment, _ = lock_by_token(database, token)
            reply.stage = reply.enrolment.outcome = reply.enrolment.outcome or Enrolment.Outcome.FINISHED
            reply.enrolment.present_until = None
            reassess(reply.enrolment)
    return reply


def _exchange(database: Pipeline, token: str, message: Message, rng: random.Random, ahead: int) -> tuple[Reply, bool]:
    """Also says whether nothing is left for this person."""
    enrolment, leases = lock_by_token(database, token)
    tally = Tally.load(enrolment.tally) if enrolment.tally else replay(database, enrolment)
    answered_before, was_away = tally.questions, enrolment.present_until is None
    touched, feedback = record(database, enrolment, tally, leases, message.reports)
    if takes_over := message.opening and message.sitting != enrolment.sitting:
        database.flush()
        touched |= _take_over(enrolment, message)
    is_current = message.sitting == enrolment.sitting
    if is_current and not enrolment.outcome:
        _note_presence(enrolment, has_worked=any(not report.void for report in message.reports))
        if message.stop:  # where no length is set, stopping is the usual way to finish
            is_early = enrolment.study.questions_per_person is not None
            enrolment.outcome = Enrolment.Outcome.LEFT_EARLY if is_early else Enrolment.Outcome.FINISHED

    answered = [lease for lease in leases if lease.state == Trial.State.ANSWERED and lease.kind != TrialKind.PRACTICE]
    is_usual = not takes_over and len(answered) <= 1 and touched <= {lease.question.pk for lease in answered}
    is_replay_due = tally.questions // REPLAY_EVERY > answered_before // REPLAY_EVERY
    if is_usual and not (was_away or is_replay_due) and changes_nothing(enrolment, tally):
        if touched:
            keep_place(database, answered[0])
        leases = [lease for lease in leases if lease.state == Trial.State.LEASED]
    else:
        database.flush()
        tally = reassess(enrolment, touched)
        _, leases = lock_by_token(database, token)

    reply, is_done = Reply(enrolment, enrolment.outcome or "elsewhere", feedback), False
    if is_current and not enrolment.outcome:
        is_done = _hand_out(reply, Leaser(database, enrolment, tally, leases, rng), ahead)
    save_enrolment(database, enrolment, tally)
    return reply, is_done


def _hand_out(reply: Reply, leaser: Leaser, ahead: int) -> bool:
    """Fills in the reply, and says whether nothing is left for this person."""
    reply.stage = leaser.stage
    if leaser.study.state == Study.State.CLOSED:
        return True
    leaser.top_up(ahead)
    reply.trials = leaser.leases
    reply.answered = leaser.tally.practice if leaser.stage == "practice" else leaser.tally.questions
    return not reply.trials and not leaser.others_hold_the_rest()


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
