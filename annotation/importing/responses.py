"""Storing responses that were collected elsewhere. They need no image files, and fill no question's quota."""

import dataclasses
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import Max

from annotation.collecting.erasure import erased_among
from annotation.collecting.recording import TOO_QUICK_MS
from annotation.collecting.standing import lock_enrolment, reassess
from annotation.datasets.results.records import MAX_NAME, MAX_SITTING, ResponseRecord, ResponseTable
from annotation.importing.image_ids import ImageMatcher
from annotation.importing.repeats import Given, Stored, without_copies
from annotation.importing.response_people import Person, recognise
from annotation.importing.response_summary import Changes, ResponseSummary, summarise
from annotation.models import Annotator, Enrolment, Response, ResponseChange, ResponseImport, Standing, Study, TrialKind
from annotation.studies.lookup import find_or_create_study, lock_study
from howhard.errors import HowhardError


@transaction.atomic
def import_responses(
    slug: str, table: ResponseTable, gate: bool | None = None, lab: str = "", sitting: str = "", replace: bool = False
) -> ResponseSummary:
    """All or nothing. A response that the study already has is not stored again, so a file may grow and come back.

    `lab` goes before each person's id, and `sitting` before each sitting. With no `gate`, earlier decisions stand.
    """
    study = lock_study(find_or_create_study(slug))
    made_simulated = _keep_simulated_apart(study, table.records)
    # Locked before the erasures are read, so that none comes between.
    imported = study.enrolments.filter(annotator__source=Annotator.Source.IMPORTED).order_by("pk")
    enrolled = imported.select_for_update(of=["self"], no_key=True).values_list("pk", "annotator__external_id")
    names = {name for _, name in enrolled}
    records = without_copies(table.records)
    records = [_prefixed(record, lab, sitting) for record in records] if lab or sitting else records
    erased = erased_among(study, {record.annotator for record in records} - names)
    changes = Changes(erased_people=len(erased), erased_rows=sum(record.annotator in erased for record in records))
    changes.made_simulated = made_simulated
    changes.copies = len(table.records) - len(records)

    by_name = _match_images(study, [record for record in records if record.annotator not in erased], changes)
    people = recognise(study, by_name, sat_again=bool(sitting), replace=replace)
    # Those who are new in a file that has grown meet the gate that the rest of it met.
    known = [person.enrolment for person in people if person.enrolment and not person.took_part_here]
    gate_the_new = any(enrolment.gated for enrolment in known) if gate is None else gate
    brought = [person for person in people if not person.took_part_here]
    source = study.response_imports.create(file_name=table.name, made_simulated=made_simulated)
    for person in brought:
        _store(person, person.enrolment or _enrol(study, person.name, gate_the_new), gate, source, changes)
    if source.gates_before or source.responses.exists() or source.changes.exists():
        source.save(update_fields=["gates_before"])
        changes.source = source
    else:
        source.delete()
    return summarise(table, people, changes)


def _keep_simulated_apart(study: Study, records: list[ResponseRecord]) -> bool:
    """Whether the study becomes simulated, as one with nobody in it does when simulated answers come."""
    simulated = [record for record in records if record.simulated]
    if study.simulated and len(simulated) < len(records):
        raise HowhardError(f"the study {study.slug} is simulated, and real responses never mix with simulated ones")
    if study.simulated or not simulated:
        return False
    if len(simulated) < len(records) or study.enrolments.exists():
        raise simulated[0].row.error("this answer is simulated, and simulated answers never mix with people's")
    study.simulated, study.state = True, Study.State.DRAFT
    study.save(update_fields=["simulated", "state"])
    return True


def _prefixed(record: ResponseRecord, lab: str, sitting: str) -> ResponseRecord:
    name, sitting = ("/".join(filter(None, parts)) for parts in ((lab, record.annotator), (sitting, record.sitting)))
    if len(name) > MAX_NAME or len(sitting) > MAX_SITTING:
        raise record.row.error("with --lab or --sitting before it, the person's id or the sitting is too long")
    return dataclasses.replace(record, annotator=name, sitting=sitting)


def _match_images(study: Study, records: list[ResponseRecord], changes: Changes) -> dict[str, list[Given]]:
    matcher = ImageMatcher(study)
    matched = [(matcher.match(record.row), record) for record in records]
    changes.unknown = unknown = [record.row for name, record in matched if not name]
    if unknown and len(unknown) == len(records):
        raise unknown[0].error(matcher.no_match_message(unknown[0].cells["image"]))
    matcher.create_new_images()
    image_id = dict(study.images.values_list("name", "pk"))
    by_name = defaultdict(list)
    for name, record in matched:
        if name:
            by_name[record.annotator].append(Given(image_id[name], record))
    return by_name


def _enrol(study: Study, name: str, gated: bool) -> Enrolment:
    annotator, _ = Annotator.objects.get_or_create(
        source=Annotator.Source.IMPORTED, scope=str(study.pk), external_id=name
    )
    return study.enrolments.create(annotator=annotator, gated=gated)


def _store(person: Person, enrolment: Enrolment, gate: bool | None, source: ResponseImport, changes: Changes) -> None:
    enrolment, rows = lock_enrolment(enrolment.pk), person.rows
    last = enrolment.responses.aggregate(last=Max("position", default=0))["last"]
    new = (
        Response(
            enrolment=enrolment, kind=TrialKind.MAIN, imported_with=source, **{"position": position} | _values(given)
        )
        for position, given in enumerate(rows.new, last + 1)
    )
    Response.objects.bulk_create(new, batch_size=2000)
    additions = {stored.pk: added for given, stored in rows.same if (added := _additions(given.record, stored))}
    _change(
        enrolment, {stored.pk: _values(given, stored.true_answer) for given, stored in rows.changed} | additions, source
    )
    if gate not in (None, enrolment.gated):
        source.gates_before[str(enrolment.pk)] = enrolment.gated
    changes.completed += len(additions)
    if rows.new or rows.changed or additions or gate not in (None, enrolment.gated):
        enrolment.gated = enrolment.gated if gate is None else gate
        # A corrected time or a new time-out changes no count, by which `reassess` would notice it.
        enrolment.revision += enrolment.standing == Standing.TRUSTED and bool(rows.new or rows.changed or additions)
        reassess(enrolment)
    changes.enrolments.append(enrolment)


def _change(enrolment: Enrolment, changed: dict[int, dict[str, Any]], source: ResponseImport) -> None:
    stored: dict[int, Any] = {row["id"]: row for row in enrolment.responses.values()} if changed else {}
    ResponseChange.objects.bulk_create(
        (
            ResponseChange(made_by=source, response_id=pk, before={name: stored[pk][name] for name in values})
            for pk, values in changed.items()
        ),
        batch_size=2000,
    )
    for pk, values in changed.items():
        Response.objects.filter(pk=pk).update(**values)


def _values(given: Given, known_truth: bool | None = None) -> dict[str, Any]:
    """Without what the file does not state, so that a correction keeps what was known."""
    record = given.record
    values = {
        "image_id": given.image,
        **_answer(record, known_truth if record.true_answer is None else record.true_answer),
        "rt_ms": record.rt_ms,
        "too_quick": record.rt_ms is not None and record.rt_ms < TOO_QUICK_MS,
        "impossibly_long": record.impossibly_long,
    }
    if record.rt_ms or record.at_least_ms:
        values["at_least_ms"] = record.at_least_ms
    stated: dict[str, Any] = {
        "position": record.position,
        "sitting": record.sitting or None,
        "asked_about": record.asked_about or None,
    }
    stated["further_columns"] = record.further or None
    return values | {name: value for name, value in stated.items() if value is not None}


def _answer(record: ResponseRecord, true_answer: bool | None) -> dict[str, Any]:
    """The answer follows from right or wrong where the true one is known. Only otherwise is right or wrong kept."""
    if true_answer is None or record.rt_ms is None:
        return {"answer": record.answer, "stated_true_answer": true_answer, "stated_correct": record.correct}
    answer = Response.Answer.of(true_answer == record.correct)
    return {"answer": answer, "stated_true_answer": true_answer, "stated_correct": None}


def _additions(record: ResponseRecord, stored: Stored) -> dict[str, Any]:
    """What an earlier import of this response was not told."""
    added = _answer(record, record.true_answer) if stored.true_answer is None and record.true_answer is not None else {}
    if added and record.further:  # which holds the key, now that the answer becomes Yes or No
        added["further_columns"] = record.further
    if stored.at_least_ms is None and record.at_least_ms is not None:
        added["at_least_ms"] = record.at_least_ms
    return added
