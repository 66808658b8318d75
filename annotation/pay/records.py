"""The pay record: a row a person, over all their rounds."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from annotation.models import Ending, Enrolment, Study
from annotation.pay.ledger import NOTHING, Balance, balances

PAYMENT_COLUMNS = [
    *("annotator", "source", "platform_id", "code", "ending", "standing", "answers", "minutes", "earned"),
    *("due", "paid", "owed", "currency", "ended_at", "rounds"),
]


class Record(NamedTuple):
    person: Enrolment | None
    """None if they were erased."""
    ending: Ending | None
    """The last of their last round."""
    answers: int
    minutes: float
    earned: Decimal
    due: Decimal
    paid: Decimal | None
    """None where it is unknown, as `owed` then is."""
    owed: Decimal | None
    rounds: int


def records(found: Iterable[Balance]) -> list[Record]:
    by_person = defaultdict(list)
    for balance in found:
        by_person[balance.person or balance.entries[0].erased_as].append(balance)
    return [_record(rounds) for rounds in by_person.values()]


def payment_rows(study: Study) -> list[list[object]]:
    rows: list[list[object]] = []
    for person, ending, answers, minutes, *sums, rounds in records(balances(study)):
        who: list[object] = ["", "", "", "", "erased", ""]
        if person:
            ids = [person.annotator.pseudonym, person.annotator.source, person.annotator.platform_id]
            who = [*ids, *((ending.code, ending.how) if ending else ("", "unfinished")), person.standing]
        amounts = ["unknown" if amount is None else amount for amount in sums]
        ended_at = ending and ending.at.isoformat(timespec="seconds")
        rows.append([*who, answers, round(minutes, 1), *amounts, study.currency, ended_at, rounds])
    return rows


def _record(rounds: list[Balance]) -> Record:
    entries, last = [entry for balance in rounds for entry in balance.entries], rounds[-1]
    earned, due, paid, owed = (
        sum((getattr(balance, name) for balance in rounds), NOTHING) for name in ("earned", "due", "paid", "owed")
    )
    is_known = all(balance.is_known and not balance.may_be_paid for balance in rounds)
    return Record(
        last.person,
        last.endings[-1] if last.endings else None,
        sum(entry.answers for entry in entries),
        sum(entry.seconds for entry in entries) / 60,
        earned,
        due,
        paid if is_known else None,
        owed if is_known else None,
        len(rounds),
    )
