"""Who the people of a response file are, and the questions that only the researcher can answer about that."""

from collections import defaultdict
from typing import NamedTuple

from annotation.collecting.erasure import GLOBAL_ID
from annotation.importing.repeats import Comparison, Given, Pair, Stored, compare, given_times, stored_times
from annotation.importing.same_times import same_times_as
from annotation.models import Annotator, Enrolment, Response, Study
from howhard.files.cells import Row

_WHICH = "--sitting NAME if the same people sat again, or --lab NAME if they are other people"


class Person(NamedTuple):
    name: str
    given: list[Given]
    enrolment: Enrolment | None
    """None for someone new."""
    rows: Comparison

    @property
    def took_part_here(self) -> bool:
        return bool(self.enrolment and not _is_imported(self.enrolment))


def recognise(study: Study, by_name: dict[str, list[Given]], sat_again: bool, replace: bool) -> list[Person]:
    """By the id that they were imported with, or by their pseudonym in an export. Refuses what might count twice."""
    enrolments = {each.pk: each for each in study.enrolments.select_related("annotator")}
    known = {each.annotator.pseudonym: each for each in enrolments.values()}
    known |= {each.annotator.external_id: each for each in enrolments.values() if _is_imported(each)}
    stored: dict[int, list[Stored]] = defaultdict(list)
    for key, *values in (
        Response.objects.filter(enrolment__study=study)
        .graded()
        .order_by("pk")
        .values_list("enrolment", *Stored._fields)
    ):
        stored[key].append(Stored._make(values))

    people = []
    for name, given in by_name.items():
        enrolment = known.get(name)
        earlier = stored[enrolment.pk] if enrolment else []
        # A pseudonym is the same in every study, so these may be their answers in another one.
        if (
            enrolment
            and not _is_imported(enrolment)
            and {row.image for row in given}.isdisjoint(e.image for e in earlier)
        ):
            enrolment, earlier = None, []
        people.append(Person(name, given, enrolment, compare(earlier, given, sat_again)))

    _refuse_renamed(people, enrolments, stored)
    for person in people:
        _refuse_doubtful(person, replace)
    return [_to_the_last_digit(person) for person in people] if replace else people


def _to_the_last_digit(person: Person) -> Person:
    """What would pass for rounding is a correction too, where the researcher says that the file is one."""
    if person.took_part_here:
        return person
    same: list[Pair] = []
    changed = list(person.rows.changed)
    for given, stored in person.rows.same:
        (same if given.record.rt_ms == stored.rt_ms else changed).append((given, stored))
    return person._replace(rows=person.rows._replace(same=same, changed=changed))


def _refuse_renamed(people: list[Person], enrolments: dict[int, Enrolment], stored: dict[int, list[Stored]]) -> None:
    named = {person.enrolment.pk for person in people if person.enrolment and _is_mostly_same(person)}
    strangers = {person.name: person.given for person in people if not _is_mostly_same(person)}
    others = {key: stored_times(rows) for key, rows in stored.items() if key not in named}
    own = {person.name: person.enrolment.pk for person in people if person.enrolment}
    for name, key in same_times_as({name: given_times(given) for name, given in strangers.items()}, others):
        if own.get(name) != key:
            annotator = enrolments[key].annotator
            known_as = annotator.external_id if _is_imported(enrolments[key]) else annotator.pseudonym
            lab, _, bare = known_as.rpartition("/")
            if lab and bare == name.rpartition("/")[2]:
                remedy = f"Give --lab {lab}, as before"
            elif name.endswith(f"/{known_as}"):
                remedy = "Leave out --lab, as before"
            else:
                remedy = "Name the people as the study does, or take their rows out"
            cause = f"{name}'s times match those that the study has for {known_as}, and would count twice"
            raise _row_of(strangers[name][0]).error(f"{cause}. {remedy}")


def _refuse_doubtful(person: Person, replace: bool) -> None:
    rows, name = person.rows, person.name
    if person.took_part_here and (others := [given for given, _ in rows.changed] + rows.new):
        raise _row_of(others[0]).error(
            f"{name} took part in this study, which has other values than this row's, and collected answers never "
            "change. Take their rows out, or give --lab NAME if they are from another study"
        )
    if rows.changed and not replace:
        row = _row_of(min((given for given, _ in rows.changed), key=lambda given: given.record.row.line))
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
