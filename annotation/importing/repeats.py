"""Telling one person's new responses from those that the study has, and from corrections of those."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from annotation.datasets.results.records import Records, ResponseRecord
from annotation.importing.same_times import SAME_MS, Times, are_same_times, rescaled_from

_ENOUGH_TIMES = 50_000


class Stored(NamedTuple):
    pk: int
    image: int
    rt_ms: float | None
    at_least_ms: float | None
    correct: bool
    true_answer: bool | None
    sitting: str
    position: int
    question: int | None


class Given(NamedTuple):
    image: int
    record: ResponseRecord


Pair = tuple[Given, Stored]


class Comparison(NamedTuple):
    same: list[Pair]
    changed: list[Pair]
    new: list[Given]
    lacking: int
    """Stored responses, in the file's sittings, that no row stands for."""
    sat_again: bool
    """The researcher says so, or the file's sittings count on from the stored ones."""


def compare(stored: Sequence[Stored], given: Sequence[Given], sat_again: bool) -> Comparison:
    """Each row is paired with at most one stored response, the surest pairs first."""
    sat_again = sat_again or _counts_on({each.sitting for each in stored}, {row.record.sitting for row in given})
    if not stored:
        return Comparison([], [], list(given), 0, sat_again)
    rest = _Unpaired(stored, given)
    rest.pair(lambda row, each: _in_one_sitting(row, each) and _is_same(row, each))

    retold = _retold_sittings(rest.stored, rest.given)

    def is_retold(row: Given, each: Stored) -> bool:
        return (row.record.sitting, each.sitting) in retold

    rest.pair(lambda row, each: is_retold(row, each) and _is_same(row, each))
    rest.pair(is_retold)
    rest.pair(_in_one_sitting)
    if not sat_again:
        rest.pair(lambda row, each: not (row.record.sitting and each.sitting))

    # What is left may be a corrected image: the same time, or the same trial of a file that is known.
    is_known_file = any(_is_same(*pair) and pair[1].rt_ms for pair in rest.pairs)
    if _times_are_reused(rest.stored, rest.given):
        rest.pair(_in_one_sitting, by=lambda image, rt_ms, position: rt_ms and round(rt_ms))
    if is_known_file:
        rest.pair(_in_one_sitting, by=lambda image, rt_ms, position: position)

    same = [pair for pair in rest.pairs if _is_same(*pair)]
    sittings = {_plain(row.record.sitting) for row in given} | {_plain(each.sitting) for _, each in rest.pairs}
    lacking = sum(_plain(each.sitting) in sittings for each in rest.stored)
    return Comparison(same, [pair for pair in rest.pairs if not _is_same(*pair)], rest.given, lacking, sat_again)


def without_copies(records: Records) -> Iterator[list[ResponseRecord]]:
    """Each person's. A file may hold all its rows twice, or those of some sittings."""
    copies = _copies(records.by_person())
    for own in records.by_person():
        own, sittings = _once(own, copies), defaultdict(list)
        for record in own:
            sittings[record.sitting].append(record)
        kept = {id(record) for each in sittings.values() for record in _once(each, _copies([each]))}
        yield [record for record in own if id(record) in kept]


def stored_times(stored: Iterable[Stored]) -> Times:
    return [(each.image, each.rt_ms) for each in stored if each.rt_ms]


def given_times(given: Iterable[Given]) -> Times:
    return [(image, record.rt_ms) for image, record in given if record.rt_ms]


class _Unpaired:
    def __init__(self, stored: Sequence[Stored], given: Sequence[Given]) -> None:
        self.stored, self.given = list(stored), list(given)
        self.pairs: list[Pair] = []

    def pair(
        self,
        fits: Callable[[Given, Stored], bool],
        by: Callable[[int, float | None, int | None], Hashable] = lambda image, rt_ms, position: image,
    ) -> None:
        """Among those that are equal `by` something. Of several that fit, the one at the row's position."""
        waiting = defaultdict(list)
        for each in self.stored:
            waiting[by(each.image, each.rt_ms, each.position)].append(each)
        given, self.given = self.given, []
        for row in given:
            alike = waiting[by(row.image, row.record.rt_ms, row.record.position)]
            if fitting := [each for each in alike if fits(row, each)]:
                found = next((each for each in fitting if each.position == row.record.position), fitting[0])
                alike.remove(found)
                self.pairs.append((row, found))
            else:
                self.given.append(row)
        self.stored = [each for alike in waiting.values() for each in alike]


def _copies(people: Iterable[list[ResponseRecord]]) -> int:
    """Two equal rows alone may be two trials. They are copies where every trial that comes again has an equal row."""
    counts: set[int] = set()
    times: list[float] = []
    for records in people:
        again = _again(records)
        counts.update(again.values())
        if 1 in counts:
            return 1
        if len(times) < _ENOUGH_TIMES:
            times += [row[1] for row in again if row[1]]
    # Equal to themselves beyond chance: there are enough of them, on a clock that is fine enough.
    return min(counts) if times and are_same_times(*[list(enumerate(times))] * 2) else 1


def _once(records: list[ResponseRecord], copies: int) -> list[ResponseRecord]:
    if copies == 1:
        return records
    again, seen, kept = _again(records), Counter[Hashable](), []
    for row, record in zip(_rows(records), records, strict=True):
        seen[row] += 1
        if seen[row] <= max(1, again[row] // copies):
            kept.append(record)
    return kept


def _again(records: list[ResponseRecord]) -> Counter[tuple[Any, ...]]:
    """One person's rows whose trial comes more than once."""
    rows = _rows(records)
    met = Counter(row[0] for row in rows)
    return Counter(row for row in rows if met[row[0]] > 1)


def _rows(records: list[ResponseRecord]) -> list[tuple[Any, ...]]:
    return [((r.sitting, r.position, r.image, r.asked_about), r.rt_ms, r.at_least_ms, r.correct) for r in records]


def _is_same(row: Given, each: Stored) -> bool:
    """A sitting, a bound or a true answer that the file does not state is no difference."""
    record = row.record
    if each.question and record.true_answer not in (None, each.true_answer):  # its truth was decided after the export
        each = each._replace(true_answer=record.true_answer, correct=not each.correct)
    return (
        (row.image, record.correct) == (each.image, each.correct)
        and _is_one_time(record.rt_ms, each.rt_ms)
        and (None in (record.at_least_ms, each.at_least_ms) or _is_one_time(record.at_least_ms, each.at_least_ms))
        and (None in (record.true_answer, each.true_answer) or record.true_answer == each.true_answer)
        and (not record.sitting or _in_one_sitting(row, each) or each.sitting.endswith(f"/{record.sitting}"))
    )


def _is_one_time(first: float | None, second: float | None) -> bool:
    return first == second if first is None or second is None else abs(first - second) <= SAME_MS


def _in_one_sitting(row: Given, each: Stored) -> bool:
    return _plain(row.record.sitting) == _plain(each.sitting)


@cache
def _plain(sitting: str) -> str:
    """A spreadsheet saves 001 as 1."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", sitting)


def _counts_on(earlier: set[str], later: set[str]) -> bool:
    """As 2 after 1, or day2 after day1. Other names, such as dates, could as well be another lab's."""

    def follows(new: str, old: str) -> bool:
        after, before = (re.fullmatch(r"(\D*)(\d{1,3})", _plain(name)) for name in (new, old))
        if after and not old:
            return int(after[2]) > 1
        return bool(after and before and after[1] == before[1] and int(after[2]) != int(before[2]))

    return all(follows(new, old) for new in later for old in earlier)


def _retold_sittings(stored: list[Stored], given: list[Given]) -> set[tuple[str, str]]:
    """Each sitting of the file whose times are those of a stored one, whatever the two are called."""
    rows = {
        name: given_times(row for row in given if row.record.sitting == name)
        for name in {row.record.sitting for row in given}
    }
    earlier = {
        name: stored_times(each for each in stored if each.sitting == name)
        for name in {each.sitting for each in stored}
    }
    return set(rescaled_from(rows, earlier)) | {
        (new, old)
        for new, times in rows.items()
        for old, others in earlier.items()
        if times and (set(times) <= set(others) or are_same_times(times, others))
    }


def _times_are_reused(stored: list[Stored], given: list[Given]) -> bool:
    missing, new = ({round(time) for _, time in times} for times in (stored_times(stored), given_times(given)))
    return len(missing & new) > 0.9 * min(len(missing), len(new))
