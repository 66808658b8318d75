"""Taking an import of clicks back."""

from collections import Counter

from django.db.models import QuerySet, Sum

from analysis.concepts.logs.wording import amounts
from analysis.concepts.models import LogImport
from analysis.concepts.recording import stream_of
from analysis.concepts.unfinished import import_lock, take_back
from analysis.concepts.withdrawing import withdraw
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.progress import Progress, silent


def log_imports_of(study: Study) -> QuerySet[LogImport]:
    """The finished ones, newest first."""
    return LogImport.objects.filter(stream__study=study).exclude(clicks=None).order_by("-pk")


def undo_clicks(study: Study, number: int, progress: Progress = silent) -> str:
    """If it is stopped, the import is still listed, and undoing it again goes on."""
    with import_lock(stream := stream_of(study)):
        take_back(stream, progress)
        if not (source := log_imports_of(study).filter(pk=number).first()):
            listing = f"`howhard undo_import {study.slug}` lists them"
            raise HowhardError(f"the study {study.slug} has no import of clicks {number}; {listing}")
        later = log_imports_of(study).filter(pk__gt=number)
        if raising := later.filter(raises_counts=True).first():
            raise HowhardError(f"{raising} raised counts that were stored before it; undo that one first")
        removed = Counter(dict(source.rows.values_list("kind").annotate(Sum("count")).order_by()))
        withdraw(stream, source.rows.all(), progress)
        said = f"Undid {source}: removed {amounts(removed)}. Detectors learn again without them."
        source.delete()
    return said + " Import a later log again if it has these rows too, and they are to stay." * later.exists()
