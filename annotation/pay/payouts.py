"""The lists of what is still owed, and recording that one was paid."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from django.db import transaction

from annotation.models import LedgerEntry, Payout, Study
from annotation.pay.ledger import NOTHING, Balance, Kind, balances
from annotation.studies.lookup import lock_study
from howhard.errors import HowhardError
from howhard.files.csv_export import csv_lines

NO_REWARD = "first set the option reward to the study's reward on Prolific, which approved people get there"
_ENTERED_AS = {Payout.Kind.APPROVE: Kind.REWARD, Payout.Kind.BONUSES: Kind.BONUS, Payout.Kind.DIRECT: Kind.PAID}


class Line(NamedTuple):
    balance: Balance
    amount: Decimal


def lines_owed(found: Iterable[Balance], kind: str) -> list[Line]:
    """Without what is unknown, or on an open payout already. Someone who may still finish is on no list."""
    payable = [each for each in found if each.person and each.is_known and kind not in each.on_lists]
    payable = [
        each for each in payable if not each.is_paid_elsewhere and each.is_on_prolific != (kind == Payout.Kind.DIRECT)
    ]
    if kind == Payout.Kind.APPROVE:
        return [Line(each, each.reward or NOTHING) for each in payable if each.awaits_approval]
    if lacks_reward(payable):
        raise HowhardError(NO_REWARD)
    lines = (Line(each, each.owed_besides_approval) for each in payable if each.is_payable and not is_held(each))
    return [line for line in lines if line.amount > 0]


def next_list(found: Iterable[Balance], kind: str) -> list[Line]:
    """Prolific takes a list for one of its studies at a time."""
    lines = lines_owed(found, kind)
    return [line for line in lines if line.balance.prolific_study == lines[0].balance.prolific_study]


def lacks_reward(found: Iterable[Balance]) -> bool:
    return any(each.reward is None and any(ending.rewarded for ending in each.endings) for each in found)


def is_held(balance: Balance) -> bool:
    """Prolific may yet approve a submission that should be returned, and then the reward would come on top."""
    is_settled = balance.awaits_approval or balance.has_reward or balance.is_returned
    return balance.is_followed and not (balance.submission and is_settled)


def lines_of(payout: Payout) -> list[Line]:
    """Those that name someone who is still there."""
    found = {(each.person.pk, each.round): each for each in balances(payout.study) if each.person}
    return [Line(found[pk, number], Decimal(amount)) for pk, number, amount in payout.lines if (pk, number) in found]


def as_text(kind: str, lines: Iterable[Line]) -> Iterator[str]:
    """For Prolific, as its bulk approval and its bulk bonus take them: with no header."""
    people = [(line.balance.person, line) for line in lines if line.balance.person]
    if kind == Payout.Kind.APPROVE:
        return (f"{person.annotator.external_id}\n" for person, _ in people)
    if kind == Payout.Kind.BONUSES:
        return (f"{person.annotator.external_id},{line.amount}\n" for person, line in people)
    rows = (
        (person.annotator.pseudonym, person.annotator.platform_id, line.balance.endings[-1].code, line.amount)
        for person, line in people
    )
    return csv_lines(["annotator", "platform_id", "code", "amount"], rows)


@transaction.atomic
def prepare(study: Study, kind: str, by_id: int | None, among: Iterable[tuple[int, int]] | None = None) -> Payout:
    """Fixes the list. `among` narrows it to those enrolments' ids and rounds."""
    lock_study(study)
    if study.payouts.filter(kind=kind, state__in=Payout.OPEN).exists():
        raise HowhardError("an earlier list of this kind is still open; see to that first")
    lines = (next_list if among is None else lines_owed)(balances(study), kind)
    if lacks_reward(line.balance for line in lines):
        raise HowhardError(NO_REWARD)
    rows = [[each.person.pk, each.round, str(amount)] for each, amount in lines if each.person]
    if among is not None:
        wanted = set(among)
        rows = [row for row in rows if (row[0], row[1]) in wanted]
    if not rows:
        raise HowhardError("nothing is owed on this list")
    return study.payouts.create(kind=kind, lines=rows, by_id=by_id)


@transaction.atomic
def mark_paid(payout: Payout, state: str = Payout.State.PREPARED, returned: Mapping[int, bool] | None = None) -> None:
    """Enters each line of a payout that is in `state`, once. `returned` is by enrolment, where that is in doubt."""
    _move(payout, state, Payout.State.PAID)
    for balance, amount in lines_of(payout):
        assert balance.person
        if payout.kind == Payout.Kind.APPROVE and balance.may_have_returned:
            if (has_returned := (returned or {}).get(balance.person.pk)) is None:
                raise HowhardError(f"first say whether Prolific could approve {balance.person.annotator.external_id}")
            if has_returned:
                balance.enter(Kind.RETURNED, NOTHING)
        is_entered = any(entry.payout_id == payout.pk for entry in balance.entries)
        if not is_entered and not (payout.kind == Payout.Kind.APPROVE and not balance.awaits_approval):
            balance.enter(_ENTERED_AS[Payout.Kind(payout.kind)], amount, payout)


@transaction.atomic
def discard(payout: Payout, state: str = Payout.State.PREPARED, note: str = "") -> None:
    """What it has not paid is owed again."""
    _move(payout, state, Payout.State.DISCARDED, note)


@transaction.atomic
def take_back(payout: Payout) -> None:
    """For a list that was marked as paid by mistake. What has since been stated or read of a person stands."""
    if payout.batch_id:
        raise HowhardError("Prolific has paid these bonuses, so they cannot be taken back")
    discard(payout, Payout.State.PAID, "It was marked as paid, and that was taken back.")
    for entry in list(payout.entries.all()):
        who = {"study": entry.study, "enrolment_id": entry.enrolment_id, "erased_as": entry.erased_as}
        since = LedgerEntry.objects.filter(**who, round=entry.round, pk__gt=entry.pk)
        if not since.filter(kind__in=[Kind.STATED, *[Kind.REWARD] * (entry.kind == Kind.REWARD)]).exists():
            payout.entries.create(**who, round=entry.round, kind=entry.kind, amount=-entry.amount)


def _move(payout: Payout, before: str, after: str, note: str = "") -> None:
    lock_study(payout.study)
    if not Payout.objects.filter(pk=payout.pk, state=before).update(state=after, note=note):
        payout.refresh_from_db()
        raise HowhardError(f"nothing was changed, since this list is {payout.state} already")
    payout.state = after
