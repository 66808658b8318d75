"""Erasing a participant at their request."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Iterable

from django.db import transaction
from django.db.models import ForeignObjectRel

from annotation.collecting.quota import recount
from annotation.collecting.revision import raise_revision
from annotation.collecting.sql import rows
from annotation.collecting.standing import lock_enrolment, tally_of
from annotation.importing.unfinished import import_lock
from annotation.models import Enrolment, Response, Standing, Study, Trial
from annotation.pay.endings import strike_name
from annotation.pay.ledger import enter_earnings
from annotation.studies.lookup import lock_study

GLOBAL_ID = re.compile(r"(?:^|(?<=/))(p-[0-9a-f]{10}|[0-9a-f]{24})$")
"""A pseudonym or a Prolific id, which means one person whichever lab's file holds it."""


def erase(enrolment: Enrolment) -> None:
    """Remove the person from this study, and from howhard where they are in no other. Their questions reopen.

    Score sets hold no one's own times, and stay as they are. An `Erasure` keeps imports from bringing them back.
    """
    with import_lock(enrolment.study.slug), transaction.atomic():
        _erase(enrolment)


def _erase(enrolment: Enrolment) -> None:
    study, enrolment = lock_study(enrolment.study), lock_enrolment(enrolment.pk)
    if enrolment.protocol_id:
        enter_earnings(enrolment, tally_of(enrolment).questions)
        strike_name(enrolment)
    # Their part of the revision goes with their row.
    raise_revision(study, by=enrolment.revision + (enrolment.standing == Standing.TRUSTED))
    annotator = enrolment.annotator
    salt = secrets.token_hex(16)
    digests = [_digest(salt, _plain(name)) for name in (annotator.pseudonym, annotator.platform_id) if name]
    study.erasures.create(salt=salt, digests=digests)
    elsewhere = Trial.objects.filter(enrolment__annotator=annotator).exclude(enrolment=enrolment)
    seen_here = set(enrolment.trials.values_list("question__image__copy_group", flat=True))
    seen_here -= set(elsewhere.values_list("question__image__copy_group", flat=True))
    questions = set(enrolment.trials.filter(question__quota__gt=0).values_list("question", flat=True))
    _delete_answers(enrolment)
    recount(questions)
    enrolment.delete()
    if annotator.enrolments.exists():
        annotator.sightings.filter(content_hash__in=seen_here).delete()
    else:
        annotator.delete()


def _delete_answers(enrolment: Enrolment) -> None:
    """In plain SQL, since the ORM would load each row while every annotator waits."""
    theirs = Response.objects.filter(enrolment=enrolment).values("pk")
    for relation in Response._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            relation.field.model._base_manager.filter(**{f"{relation.field.name}__in": theirs}).delete()
    for table in ("annotation_response", "annotation_trial"):
        rows(f"DELETE FROM {table} WHERE enrolment_id = %s", [enrolment.pk])


def erased_among(study: Study, names: Iterable[str]) -> set[str]:
    plain = {name: _plain(name) for name in names}
    return {
        name
        for salt, digests in study.erasures.values_list("salt", "digests")
        for name in plain
        if _digest(salt, plain[name]) in digests
    }


def _plain(name: str) -> str:
    """The same however a spreadsheet or a person spells it: 007, 7 and 7.0, or Anna and anna."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return found[1] if (found := GLOBAL_ID.search(name)) else re.sub(r"(^|/)0*(\d+)(\.0)?$", r"\1\2", name)


def _digest(salt: str, name: str) -> str:
    return hmac.digest(salt.encode(), name.encode(), "sha256").hex()
