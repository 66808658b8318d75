"""The researcher's word on what was paid where howhard did not see it."""

from decimal import Decimal

from django.db import transaction

from annotation.models import Enrolment, Study
from annotation.pay.ledger import NOTHING, Balance, Kind, balances, balances_of
from annotation.pay.payouts import NO_REWARD, lacks_reward
from annotation.studies.lookup import lock_study
from howhard.errors import HowhardError

EARLIER_PAYMENTS = {
    "all": "All that they were due at the upgrade",
    "rewards": "Only the reward, to those who were approved",
    "nothing": "Nothing",
}


def paid_before_upgrade(balance: Balance, what: str) -> Decimal:
    """`what` is one of `EARLIER_PAYMENTS`."""
    unknown = next(entry for entry in balance.entries if entry.kind == Kind.UNKNOWN)
    was_rewarded = any(ending.rewarded and ending.at <= unknown.at for ending in balance.endings)
    reward = (was_rewarded and balance.reward) or NOTHING
    return {"all": max(unknown.amount, reward), "rewards": reward, "nothing": NOTHING}[what]


@transaction.atomic
def state_earlier_payments(study: Study, what: str) -> None:
    unknown = [balance for balance in balances(lock_study(study)) if balance.person and not balance.is_known]
    if what not in EARLIER_PAYMENTS:
        raise HowhardError("choose what they were paid")
    if what != "nothing" and lacks_reward(unknown):
        raise HowhardError(NO_REWARD)
    for balance in unknown:
        _state(balance, paid_before_upgrade(balance, what))


@transaction.atomic
def state_paid(person: Enrolment, total: Decimal) -> None:
    """All that they have been paid in their last round. Saying it twice changes nothing."""
    lock_study(person.study)
    if not (found := balances_of(person)):
        raise HowhardError("this person is not paid through howhard")
    if found[-1].on_lists:
        raise HowhardError("they are on a list of payments; first mark it as paid or discard it")
    if lacks_reward(found[-1:]):
        raise HowhardError(NO_REWARD)
    _state(found[-1], total)


def _state(balance: Balance, total: Decimal) -> None:
    if total == balance.paid and balance.is_known:
        return
    if balance.awaits_approval and balance.reward is not None and total and total >= balance.reward:
        balance.enter(Kind.REWARD, balance.reward)
    elif balance.has_reward and total < balance.total(Kind.REWARD):
        balance.enter(Kind.REWARD, -balance.total(Kind.REWARD))
    balance.enter(Kind.STATED, total - balance.paid)
