"""Taking an import of responses back, whole."""

from django.db import transaction
from django.db.models import Q

from annotation.collecting.revision import raise_revision
from annotation.collecting.standing import lock_enrolment, reassess
from annotation.importing.image_ids import forget_unused
from annotation.models import Enrolment, Response, ResponseImport, Study
from annotation.studies.lookup import lock_study
from howhard.errors import HowhardError


def imports_of(study: Study) -> list[tuple[ResponseImport, int, int]]:
    """Newest first, each with the numbers of responses that it added and changed."""
    return [(each, each.responses.count(), each.changes.count()) for each in study.response_imports.order_by("-pk")]


@transaction.atomic
def undo_import(study: Study, number: int) -> str:
    """Its responses go, with the people and bare images that only it brought. What it changed is as it was before."""
    study = lock_study(study)
    if not (source := study.response_imports.filter(pk=number).first()):
        raise HowhardError(
            f"the study {study.slug} has no import {number}; `howhard undo_import {study.slug}` lists them"
        )
    _refuse_if_built_on(source)
    touched = Response.objects.filter(Q(imported_with=source) | Q(pk__in=source.changes.values("response")))
    images = set(touched.values_list("image", flat=True))
    people = {*touched.values_list("enrolment", flat=True), *map(int, source.gates_before)}
    enrolments = [
        lock_enrolment(pk) for pk in study.enrolments.order_by("pk").values_list("pk", flat=True) if pk in people
    ]

    changes = list(source.changes.values_list("response", "before"))
    for pk, before in changes:
        Response.objects.filter(pk=pk).update(**before)
    removed = source.responses.count()
    source.responses.only("pk").delete()
    for enrolment in enrolments:
        _settle(enrolment, source)
    if source.made_simulated and not (study.enrolments.exists() or study.score_sets.filter(simulated=True).exists()):
        Study.objects.filter(pk=study.pk).update(simulated=False)
    said = f"Undid {source}: removed {removed:,} response{'s' * (removed != 1)}"
    said += f", and restored {len(changes):,} that it had changed." if changes else "."
    source.delete()
    forget_unused(study, images)
    was_scored = study.score_sets.measured().filter(created_at__gt=source.at).exists()
    return said + " Scores that were made since stay, and are out of date." * was_scored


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
