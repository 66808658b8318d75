"""Working out what result files would change in a study, one person at a time. Nothing here writes a row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from annotation.collecting.erasure import erased_among
from annotation.collecting.gate import Answer
from annotation.collecting.standing import gate_of
from annotation.datasets.results.records import MAX_NAME, MAX_SITTING, Records, ResponseRecord, ResponseTable
from annotation.importing.image_ids import ImageMatcher
from annotation.importing.repeats import Given, without_copies
from annotation.importing.response_people import People, Person
from annotation.importing.response_summary import Outcome
from annotation.importing.response_values import FIELDS, UNSTATED, additions_of, values_of
from annotation.models import Enrolment, Standing, Study
from howhard.errors import HowhardError
from howhard.files.spool import Spool
from howhard.progress import Progress

Values = dict[str, Any]


class Writes(NamedTuple):
    """For one person. The image -1 is the plan's first new one, and so on."""

    name: str
    enrolment: int | None
    gated: bool
    new: list[tuple[Any, ...]]
    """Each has the `FIELDS`."""
    changed: list[tuple[int, Values, Values]]
    """A response, with its values before and after."""


@dataclass
class Plan:
    outcome: Outcome = field(default_factory=Outcome)
    new_images: list[str] = field(default_factory=list)
    gates_before: dict[str, bool] = field(default_factory=dict)
    writes: Spool = field(default_factory=Spool)


def plan_import(
    study: Study, table: ResponseTable, gate: bool | None, lab: str, sitting: str, replace: bool, progress: Progress
) -> Plan:
    plan, people = Plan(), People(study, sat_again=bool(sitting), replace=replace)
    plan.outcome.made_simulated = becomes_simulated(study, table.records)
    names = {_joined(lab, name) for name in table.records.files_by_person}
    erased = erased_among(study, names - people.imported.keys())
    plan.outcome.erased_people = len(erased)
    # Those who are new in a file that has grown meet the gate that the rest of it met.
    gate_the_new = any(people.imported[name].gated for name in names & people.imported.keys()) if gate is None else gate

    for done, given in enumerate(_given(study, table.records, lab, sitting, erased, plan)):
        progress("Comparing with the study's responses", done, len(names))
        person = people.recognise(given)
        plan.outcome.count_rows(person)
        if not person.took_part_here:
            usual = person.enrolment.gated if person.enrolment else gate_the_new
            _plan_person(study, person, usual if gate is None else gate, plan)
    people.refuse_doubts()
    return plan


def becomes_simulated(study: Study, records: Records) -> bool:
    """As a study with nobody in it does when simulated answers come. Refuses to mix them with people's."""
    if study.simulated and records.simulated < len(records):
        raise HowhardError(f"the study {study.slug} is simulated, and real responses never mix with simulated ones")
    if study.simulated or not records.simulated:
        return False
    if records.simulated < len(records) or study.enrolments.exists():
        first = next(record for record in records if record.simulated)
        raise first.row.error("this answer is simulated, and simulated answers never mix with people's")
    return True


def _given(
    study: Study, records: Records, lab: str, sitting: str, erased: set[str], plan: Plan
) -> Iterator[list[Given]]:
    """Each person's rows that are to be taken, with their images."""
    outcome, matcher = plan.outcome, ImageMatcher(study)
    outcome.copies, has_matched = len(records), False
    for own in without_copies(records):
        outcome.copies -= len(own)
        own = [_prefixed(record, lab, sitting) for record in own] if lab or sitting else own
        if own[0].annotator in erased:
            outcome.erased_rows += len(own)
            continue
        given = []
        for record in own:
            if name := record.image if record.image in matcher.known else matcher.match(record.row):
                given.append(Given(matcher.known.get(name) or -matcher.new[name], record))
            else:
                outcome.count_unknown(record)
        if given:
            has_matched = True
            yield given
    if outcome.first_unknown and not has_matched:
        raise outcome.first_unknown.row.error(matcher.no_match_message(outcome.first_unknown.image))
    plan.new_images = list(matcher.new)


def _joined(prefix: str, name: str) -> str:
    return "/".join(filter(None, (prefix, name)))


def _prefixed(record: ResponseRecord, lab: str, sitting: str) -> ResponseRecord:
    name, sitting = _joined(lab, record.annotator), _joined(sitting, record.sitting)
    if len(name) > MAX_NAME or len(sitting) > MAX_SITTING:
        raise record.row.error("with --lab or --sitting before it, the person's id or the sitting is too long")
    return record._replace(annotator=name, sitting=sitting)


def _plan_person(study: Study, person: Person, gated: bool, plan: Plan) -> None:
    rows, enrolment = person.rows, person.enrolment
    stored = {row["id"]: row for row in enrolment.responses.order_by("pk").values("id", *FIELDS)} if enrolment else {}
    last = max((row["position"] for row in stored.values()), default=0)
    new = [UNSTATED | {"position": position} | values_of(given) for position, given in enumerate(rows.new, last + 1)]
    additions = {each.pk: added for given, each in rows.same if (added := additions_of(given.record, each))}
    changed = {each.pk: values_of(given, each.true_answer) for given, each in rows.changed} | additions
    plan.outcome.completed += len(additions)

    if enrolment and gated != enrolment.gated:
        plan.gates_before[str(enrolment.pk)] = enrolment.gated
    if new or changed or (enrolment and gated != enrolment.gated):
        changes = [(pk, {name: stored[pk][name] for name in values}, values) for pk, values in changed.items()]
        key = enrolment.pk if enrolment else None
        plan.writes.append(tuple(Writes(person.name, key, gated, list(map(itemgetter(*FIELDS), new)), changes)))

    after = [row | changed.get(pk, {}) for pk, row in stored.items()] + new
    plan.outcome.count_responses(after)
    plan.outcome.standings[_kind_of_standing(study, enrolment, gated, after)] += 1


def _kind_of_standing(study: Study, enrolment: Enrolment | None, gated: bool, responses: list[Values]) -> str:
    """What `reassess` will find, once these are their responses."""
    if enrolment and enrolment.standing_by_hand:
        return f"{enrolment.standing_by_hand} by hand"
    if not gated:
        return "not gated"
    answers = []
    for row in sorted(responses, key=itemgetter("position")):
        if row["rt_ms"] is not None:
            is_yes, correct = row["answer"] == "yes", row["stated_correct"]
            answers.append(Answer(is_yes == row["stated_true_answer"] if correct is None else correct, False, is_yes))
    gate = gate_of(study)
    return "passes" if gate.verdict(gate.record(answers), has_left=True).standing == Standing.TRUSTED else "fails"
