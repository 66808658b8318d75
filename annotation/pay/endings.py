"""Recording how someone's part ends, with a code that pays what they are due and no more."""

import uuid

from annotation.models import Annotator, Ending, Enrolment, How, LedgerEntry, Payout
from annotation.pay.ledger import balances_of, enter_earnings
from annotation.pay.platforms import REWARDED, Completion, prolific_code, way_back
from howhard.errors import HowhardError


def end(person: Enrolment, how: str, answers: int) -> None:
    """Of a locked enrolment, which the caller saves. `answers` are those after practice, in all rounds."""
    rewarded = how in REWARDED and answers > person.earlier_answers
    code, approves = person.code, False
    if person.annotator.source == Annotator.Source.PROLIFIC:
        code, approves = _on_prolific(person, how, rewarded)
    terms = {"round": person.round, "protocol_id": person.protocol_id, "platform_ids": person.platform_ids}
    person.ending = person.endings.create(
        how=how, code=code, answers=answers, rewarded=rewarded, approves=approves, **terms
    )
    person.present_until = None
    enter_earnings(person, answers)


def completion(person: Enrolment) -> Completion:
    ending, annotator = person.ending, person.annotator
    assert ending
    url = way_back(person.study, annotator.source, annotator.external_id, ending.code)
    if annotator.source != Annotator.Source.PROLIFIC:
        # SONA's link grants the whole credit: not for no answer, nor for a further round, which is no new sign-up.
        url = url if ending.round == 1 and person.responses.exists() else None
        return Completion(ending.how, ending.code, url, "reward" if url else "")
    if person.endings.filter(round=ending.round, approves=True).exists():
        return Completion(ending.how, ending.code, url, "reward")
    has_worked = person.ledger.filter(round=ending.round, kind=LedgerEntry.Kind.EARNED).exists()
    return Completion(ending.how, ending.code, url, "bonus" if has_worked else "nothing")


def strike_name(person: Enrolment) -> None:
    """Before an erasure: their entries stay, so that the study's sums do, and name nobody."""
    found = balances_of(person)
    if any(balance.on_lists for balance in found):
        raise HowhardError("nothing was erased: they are on a list of payments; first mark it as paid or discard it")
    for balance in found:
        balance.enter(LedgerEntry.Kind.TOP_UP, balance.due - balance.earned)
    person.ledger.update(enrolment=None, erased_as=uuid.uuid4())


def _on_prolific(person: Enrolment, how: str, rewarded: bool) -> tuple[str, bool]:
    """The code, and whether it approves. A round is one submission, which the first payment settles one way."""
    earlier: list[Ending] = list(person.endings.filter(round=person.round))
    if approving := [ending for ending in earlier if ending.approves]:
        # A code that asks for a return would take the reward away again.
        return (prolific_code(person.study, how), True) if rewarded else (approving[-1].code, False)
    if how not in REWARDED:
        return prolific_code(person.study, how), False
    if rewarded and not _is_paid_by_bonus(person):
        return prolific_code(person.study, how), True
    return earlier[-1].code if earlier else prolific_code(person.study, How.LEFT_EARLY), False


def _is_paid_by_bonus(person: Enrolment) -> bool:
    """Then the reward would come on top of it."""
    balance = balances_of(person)[-1]
    return balance.paid > 0 or Payout.Kind.BONUSES in balance.on_lists
