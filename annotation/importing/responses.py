"""Storing responses that were collected elsewhere. They need no image files, and fill no question's quota."""

from collections.abc import Iterator

from annotation.collecting.standing import lock_enrolment, reassess
from annotation.datasets.results.records import ResponseTable
from annotation.importing.image_ids import add_images
from annotation.importing.response_plan import Plan, Writes, becomes_simulated, plan_import
from annotation.importing.response_summary import ResponseSummary, summarise
from annotation.importing.response_values import FIELDS
from annotation.importing.unfinished import import_lock
from annotation.models import (
    Annotator,
    Response,
    ResponseChange,
    ResponseImport,
    Standing,
    Study,
    TrialKind,
    UnfinishedImport,
)
from annotation.studies.lookup import find_or_create_study, find_or_imagine_study, lock_study
from howhard.bulk import batches, insert_rows, update_rows, write_in_turns
from howhard.progress import Progress, silent


def import_responses(
    slug: str,
    table: ResponseTable,
    gate: bool | None = None,
    lab: str = "",
    sitting: str = "",
    replace: bool = False,
    store: bool = True,
    progress: Progress = silent,
) -> ResponseSummary:
    """All or nothing. A response that the study already has is not stored again, so a file may grow and come back.

    `lab` goes before each person's id, and `sitting` before each sitting. With no `gate`, earlier decisions stand.
    """
    with import_lock(slug):
        plan = plan_import(find_or_imagine_study(slug), table, gate, lab, sitting, replace, progress)
        if store and len(plan.writes):
            source = ResponseImport(file_name=table.name, gates_before=plan.gates_before)
            write_in_turns(_store(slug, table, plan, source, progress))
            return summarise(table, plan.outcome, source)
    return summarise(table, plan.outcome, None)


def _store(slug: str, table: ResponseTable, plan: Plan, source: ResponseImport, progress: Progress) -> Iterator[None]:
    source.study = study = lock_study(find_or_create_study(slug))
    source.made_simulated = becomes_simulated(study, table.records)  # again, since someone may have enrolled
    if source.made_simulated:
        Study.objects.filter(pk=study.pk).update(simulated=True, state=Study.State.DRAFT)
    source.save()
    unfinished = UnfinishedImport.objects.create(study=study, responses=source, images=plan.new_images)
    image_id: dict[str, int] = {}
    yield from add_images(study, plan.new_images, image_id)
    stands_for = {-number: image_id[name] for number, name in enumerate(plan.new_images, 1)}
    for done, writes in enumerate(map(Writes._make, plan.writes)):
        progress("Storing responses", done, len(plan.writes))
        yield from _store_person(writes, source, stands_for)
    unfinished.delete()


def _store_person(writes: Writes, source: ResponseImport, stands_for: dict[int, int]) -> Iterator[None]:
    """Someone new is stored together with their first responses, by which `take_back` knows them."""
    person = writes.enrolment or _enrol(source.study, writes.name)
    new = ((person, TrialKind.MAIN, source.pk, stands_for.get(image, image), *rest) for image, *rest in writes.new)
    for batch in batches(new):
        insert_rows(Response, ("enrolment", "kind", "imported_with", *FIELDS), batch, prepare=["further_columns"])
        yield
    for batch in batches(writes.changed):
        before = [(source.pk, pk, before) for pk, before, _ in batch]
        insert_rows(ResponseChange, ("made_by", "response", "before"), before, prepare=["before"])
        for _, _, values in batch:
            if "image_id" in values:
                values["image_id"] = stands_for.get(values["image_id"], values["image_id"])
        update_rows(Response, {pk: values for pk, _, values in batch})
        yield
    enrolment = lock_enrolment(person)
    enrolment.gated = writes.gated
    # A corrected time or a new time-out changes no count, by which `reassess` would notice it.
    enrolment.revision += enrolment.standing == Standing.TRUSTED and bool(writes.new or writes.changed)
    reassess(enrolment)
    yield


def _enrol(study: Study, name: str) -> int:
    annotator, _ = Annotator.objects.get_or_create(
        source=Annotator.Source.IMPORTED, scope=str(study.pk), external_id=name
    )
    return study.enrolments.create(annotator=annotator).pk
