"""The researcher's word on what was paid where howhard did not see it."""

from collections import Counter
from collections.abc import Iterable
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
        total = paid_before_upgrade(balance, what)
        balance.set_approved(balance.awaits_approval and paid_before_upgrade(balance, "rewards") > 0 and total > 0)
        balance.enter(Kind.STATED, total - balance.paid)


@transaction.atomic
def state_paid(person: Enrolment, total: Decimal, submission: str = "") -> None:
    """All that they have been paid in their last round, and whether Prolific has `approved` it or it is `returned`.

    Saying it twice changes nothing.
    """
    lock_study(person.study)
    if not (found := balances_of(person)):
        raise HowhardError("this person is not paid through howhard")
    if (balance := found[-1]).on_lists:
        raise HowhardError("they are on a list of payments; first mark it as paid or discard it")
    if balance.is_on_prolific:
        if submission == "approved" and (balance.reward is None or total < balance.reward):
            raise HowhardError(NO_REWARD if balance.reward is None else "an approval alone pays more than that")
        balance.set_approved(submission == "approved")
        if (submission == "returned") != balance.is_returned and not balance.is_followed:
            balance.enter(Kind.RETURNED, NOTHING)
    if total != balance.paid or not balance.is_known:
        balance.enter(Kind.STATED, total - balance.paid)


def other_rewards(study: Study, found: Iterable[Balance]) -> Counter[Decimal]:
    """How many rounds have each reward of the options that is not today's."""
    rewards = (each.reward for each in found if each.reward_from and study.reward not in (None, each.reward))
    return Counter(reward for reward in rewards if reward is not None)


@transaction.atomic
def correct_reward(study: Study, mistaken: Decimal) -> None:
    """Those who have the `mistaken` reward get today's."""
    study = lock_study(study)
    affected = [each for each in balances(study) if each.reward_from and each.reward == mistaken]
    if mistaken not in other_rewards(study, affected):
        raise HowhardError("nobody has that reward; first set the right one in the options")
    if any(each.has_reward or each.on_lists for each in affected):
        raise HowhardError("first discard the lists that hold them, and take back their approvals")
    versions = [each.reward_from.pk for each in affected if each.reward_from]
    study.protocol_versions.filter(pk__in=versions).update(corrected_reward=study.reward)
