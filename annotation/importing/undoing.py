"""Taking an import of responses back, whole."""

from collections.abc import Iterator

from django.db.models import Q

from annotation.collecting.revision import raise_revision
from annotation.collecting.standing import lock_enrolment, reassess
from annotation.importing.unfinished import clear_up, import_lock
from annotation.models import Annotator, Enrolment, Response, ResponseChange, ResponseImport, Study, UnfinishedImport
from annotation.studies.lookup import lock_study
from howhard.bulk import batches, update_rows
from howhard.errors import HowhardError


def imports_of(study: Study) -> list[tuple[ResponseImport, int, int]]:
    """Newest first, each with the numbers of responses that it added and changed."""
    whole = study.response_imports.filter(unfinishedimport=None)
    return [(each, each.responses.count(), each.changes.count()) for each in whole.order_by("-pk")]


def undo_import(study: Study, number: int) -> str:
    """Its responses go, with the people and bare images that only it brought. What it changed is as it was before."""
    with import_lock(study.slug):
        if not (source := study.response_imports.filter(pk=number).first()):
            raise HowhardError(
                f"the study {study.slug} has no import {number}; `howhard undo_import {study.slug}` lists them"
            )
        _refuse_if_built_on(source)
        touched = Response.objects.filter(Q(imported_with=source) | Q(pk__in=source.changes.values("response")))
        images = list(study.images.filter(pk__in=touched.values("image")).values_list("name", flat=True))
        removed, changed = source.responses.count(), source.changes.count()
        UnfinishedImport.objects.create(study=study, responses=source, images=images)
        clear_up(study)
    said = f"Undid {source}: removed {removed:,} response{'s' * (removed != 1)}"
    said += f", and restored {changed:,} that it had changed." if changed else "."
    was_scored = study.score_sets.measured().filter(created_at__gt=source.at).exists()
    return said + " Scores that were made since stay, and are out of date." * was_scored


def take_back(source: ResponseImport) -> Iterator[None]:
    """For `write_in_turns`. A person is settled together with their last rows, so it can be stopped and run again."""
    study = lock_study(source.study)
    imported = study.enrolments.filter(annotator__source=Annotator.Source.IMPORTED).order_by("pk")
    for person in list(imported.values_list("pk", flat=True)):
        # By the person alone, or SQLite may go through the whole import's index for each one.
        theirs = Response.objects.filter(enrolment=person).values_list("pk", "imported_with")
        added = [pk for pk, imported_with in theirs if imported_with == source.pk]
        earlier = ResponseChange.objects.filter(response__enrolment=person)
        changes = [each for each in earlier.values_list("made_by", "pk", "response", "before") if each[0] == source.pk]
        for batch in batches(changes):
            yield
            update_rows(Response, {response: before for _, _, response, before in batch})
            ResponseChange.objects.filter(pk__in=[pk for _, pk, _, _ in batch]).delete()
        for keys in batches(added):
            yield
            Response.objects.filter(pk__in=keys).only("pk").delete()
        if added or changes or str(person) in source.gates_before:
            _settle(lock_enrolment(person), source)
        yield
    simulated_sets = study.score_sets.filter(simulated=True, model__isnull=True)
    if source.made_simulated and not (study.enrolments.exists() or simulated_sets.exists()):
        Study.objects.filter(pk=study.pk).update(simulated=False)
    source.delete()


def _refuse_if_built_on(source: ResponseImport) -> None:
    for later in source.study.response_imports.filter(pk__gt=source.pk).order_by("-pk"):
        shared = later.changes.filter(Q(response__imported_with=source) | Q(response__changes__made_by=source))
        if shared.exists() or later.gates_before.keys() & source.gates_before.keys():
            raise HowhardError(f"{later} changed what {source} stored; undo that one first")


def _settle(enrolment: Enrolment, source: ResponseImport) -> None:
    if enrolment.responses.exists():
        enrolment.gated = source.gates_before.get(str(enrolment.pk), enrolment.gated)
        enrolment.revision += 1
        reassess(enrolment)
    else:
        raise_revision(enrolment.study, by=enrolment.revision + 1)  # their part of it goes with their row
        enrolment.annotator.delete()  # an imported person is in no other study
