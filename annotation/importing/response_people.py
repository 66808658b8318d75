"""Who the people of a response file are, and the questions that only the researcher can answer about that."""

from typing import NamedTuple

from annotation.collecting.erasure import GLOBAL_ID
from annotation.datasets.results.records import ResponseRecord
from annotation.importing.repeats import Comparison, Given, Pair, Stored, compare, given_times, stored_times
from annotation.importing.same_times import Packed, packed, same_times_as
from annotation.models import Annotator, Enrolment, Study
from howhard.errors import HowhardError
from howhard.files.cells import Row

_WHICH = "--sitting NAME if the same people sat again, or --lab NAME if they are other people"


class Person(NamedTuple):
    name: str
    enrolment: Enrolment | None
    """None for someone new."""
    rows: Comparison

    @property
    def took_part_here(self) -> bool:
        return bool(self.enrolment and not _is_imported(self.enrolment))


class People:
    """Takes a file's people one by one, and keeps only their times. Then refuses what might count twice."""

    def __init__(self, study: Study, sat_again: bool, replace: bool) -> None:
        self.sat_again, self.replace = sat_again, replace
        self.enrolments = {each.pk: each for each in study.enrolments.select_related("annotator").order_by("pk")}
        self.by_pseudonym = {each.annotator.pseudonym: each for each in self.enrolments.values()}
        self.imported = {each.annotator.external_id: each for each in self.enrolments.values() if _is_imported(each)}
        self.own: dict[str, int] = {}
        self.strangers: dict[str, Packed] = {}
        self.first_rows: dict[str, ResponseRecord] = {}
        self.doubt: HowhardError | None = None

    def recognise(self, given: list[Given]) -> Person:
        """By the id that they were imported with, or by their pseudonym in an export."""
        name = given[0].record.annotator
        enrolment = self.imported.get(name) or self.by_pseudonym.get(name)
        earlier = _stored(enrolment) if enrolment else []
        # A pseudonym is the same in every study, so these may be their answers in another one.
        if (
            enrolment
            and not _is_imported(enrolment)
            and {row.image for row in given}.isdisjoint(e.image for e in earlier)
        ):
            enrolment, earlier = None, []
        person = Person(name, enrolment, compare(earlier, given, self.sat_again))
        if enrolment:
            self.own[name] = enrolment.pk
        if not _is_mostly_same(person):
            self.strangers[name], self.first_rows[name] = packed(given_times(given)), given[0].record
        try:
            _refuse_doubtful(person, self.replace)
        except HowhardError as error:
            self.doubt = self.doubt or error
        return _to_the_last_digit(person) if self.replace else person

    def refuse_doubts(self) -> None:
        if self.strangers:
            self._refuse_renamed()
        if self.doubt:
            raise self.doubt

    def _refuse_renamed(self) -> None:
        named = {key for name, key in self.own.items() if name not in self.strangers}
        others = {key: packed(stored_times(_stored(each))) for key, each in self.enrolments.items() if key not in named}
        for name, key in same_times_as(self.strangers, others) if others else ():
            if self.own.get(name) != key:
                annotator = self.enrolments[key].annotator
                known_as = annotator.external_id if _is_imported(self.enrolments[key]) else annotator.pseudonym
                lab, _, bare = known_as.rpartition("/")
                if lab and bare == name.rpartition("/")[2]:
                    remedy = f"Give --lab {lab}, as before"
                elif name.endswith(f"/{known_as}"):
                    remedy = "Leave out --lab, as before"
                else:
                    remedy = "Name the people as the study does, or take their rows out"
                cause = f"{name}'s times match those that the study has for {known_as}, and would count twice"
                raise self.first_rows[name].row.error(f"{cause}. {remedy}")


def _stored(enrolment: Enrolment) -> list[Stored]:
    return list(map(Stored._make, enrolment.responses.graded().order_by("pk").values_list(*Stored._fields)))


def _to_the_last_digit(person: Person) -> Person:
    """What would pass for rounding is a correction too, where the researcher says that the file is one."""
    if person.took_part_here:
        return person
    same: list[Pair] = []
    changed = list(person.rows.changed)
    for given, stored in person.rows.same:
        (same if given.record.rt_ms == stored.rt_ms else changed).append((given, stored))
    return person._replace(rows=person.rows._replace(same=same, changed=changed))


def _refuse_doubtful(person: Person, replace: bool) -> None:
    rows, name = person.rows, person.name
    if person.took_part_here and (others := [given for given, _ in rows.changed] + rows.new):
        raise _row_of(others[0]).error(
            f"{name} took part in this study, which has other values than this row's, and collected answers never "
            "change. Take their rows out, or give --lab NAME if they are from another study"
        )
    if rows.changed and not replace:
        row = _row_of(min((given for given, _ in rows.changed), key=lambda given: given.record.line))
        raise row.error(
            f"the study has {name}'s response to {row.cells['image']} with other values. "
            "Give --replace if the file corrects the stored responses"
            + ("" if _is_mostly_same(person) else f", {_WHICH}")
        )
    if person.enrolment and not (rows.same or rows.changed or rows.sat_again or GLOBAL_ID.search(name)):
        raise _row_of(rows.new[0]).error(f"the study already has a person {name}, with other responses. Give {_WHICH}")


def _is_mostly_same(person: Person) -> bool:
    return len(person.rows.same) > len(person.rows.changed)


def _is_imported(enrolment: Enrolment) -> bool:
    return enrolment.annotator.source == Annotator.Source.IMPORTED


def _row_of(given: Given) -> Row:
    return given.record.row
