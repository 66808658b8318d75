"""Erasing a participant at their request."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Iterable

from django.db import transaction

from annotation.collecting.revision import raise_revision
from annotation.collecting.standing import lock_enrolment, reassess, tally_of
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
    enrolment.standing_by_hand = Standing.EXCLUDED
    reassess(enrolment)
    raise_revision(study, by=enrolment.revision)  # their part of it, which goes with their row
    annotator = enrolment.annotator
    salt = secrets.token_hex(16)
    digests = [_digest(salt, _plain(name)) for name in (annotator.pseudonym, annotator.platform_id) if name]
    study.erasures.create(salt=salt, digests=digests)
    elsewhere = Trial.objects.filter(enrolment__annotator=annotator).exclude(enrolment=enrolment)
    seen_here = set(enrolment.trials.values_list("question__image__copy_group", flat=True))
    seen_here -= set(elsewhere.values_list("question__image__copy_group", flat=True))
    for table in (Response, Trial):  # not by `enrolment.responses`, which would fetch each deferred key of its own
        table.objects.filter(enrolment=enrolment).only("pk").delete()
    enrolment.delete()
    if annotator.enrolments.exists():
        annotator.sightings.filter(content_hash__in=seen_here).delete()
    else:
        annotator.delete()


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
