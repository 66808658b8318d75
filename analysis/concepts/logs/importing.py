"""From a click log to a study's stream."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from django.db import transaction

from analysis.concepts.logs.options import LogOptions
from analysis.concepts.logs.reading import Log
from analysis.concepts.logs.series import Names, name_rows
from analysis.concepts.logs.summary import LogSummary
from analysis.concepts.models import ClickStream, Kind, LogImport, Origin
from analysis.concepts.photo_names import PhotoNames
from analysis.concepts.recording import MAX_BATCH, NewClick, append_clicks, stream_of
from analysis.concepts.tasks import nudge
from analysis.concepts.unfinished import all_or_nothing, finish
from annotation.importing.accounting import account_of
from annotation.models import Study
from howhard.bulk import batches, turn
from howhard.errors import HowhardError
from howhard.files.text import UnreadableFile, decoding, printable
from howhard.progress import Progress, silent

Keyed = dict[str, NewClick]
Put = Callable[[Keyed], dict[str, int]]
"""Gives the stored counts of those that the stream has already."""


def import_clicks(
    study: Study, path: Path, options: LogOptions | None = None, store: bool = True, progress: Progress = silent
) -> LogSummary:
    """Checks the whole log, then stores it in turns, so that annotators' answers get in between."""
    options, stream = options or LogOptions(), stream_of(study)
    try:
        with decoding(options.encoding) as notes:
            summary = LogSummary(_read(study, path, options, progress), notes)
    except HowhardError as error:
        raise HowhardError(printable(str(error))) from error
    if not store:
        names = name_rows(stream, path, summary.log.marks, options.separate)
        _put_all(summary, names, lambda keyed: _stored_counts(stream, keyed), progress)
        return summary
    with all_or_nothing(stream, progress):
        if (names := name_rows(stream, path, summary.log.marks, options.separate)).changed:
            names.changed.save()
        source = stream.imports.create(file_name=printable(path.name)[:255])
        _put_all(summary, names, lambda keyed: _append(source, keyed), progress)
        source.clicks, source.impressions = summary.new[Kind.CLICK], summary.new[Kind.IMPRESSION]
        source.raises_counts, summary.source = summary.raised > 0, source if summary.new else None
        with transaction.atomic():
            finish(stream)
            source.save()
            if not summary.new:
                source.delete()
    if stream.concepts.exists():
        nudge(stream)
    return summary


def _read(study: Study, path: Path, options: LogOptions, progress: Progress) -> Log:
    if study.is_replica:  # a click's key covers its image's id, which was another
        raise HowhardError(
            f"the study {study.slug} came from an export, and could not tell a log's new rows from those that it has; "
            "copy its set-up with its photos, and import the logs into the copy"
        )
    if not (photos := PhotoNames(study)).known:
        raise HowhardError(f"the study {study.slug} has no photos; `howhard import_images` adds them")
    log = Log(path, photos, options, progress)
    if log.unknown and not log.usable:
        cause = f"it has ids such as {min(photos.known)!r}, and this row has {log.unknown[1]!r}"
        advice = "--image-column names another column"
        raise UnreadableFile(path, f"no image of the file is in the study: {cause}; {advice}", log.unknown[0])
    if not log.usable:
        rows = " ".join(account_of(0, log.passed_over.counts))
        raise UnreadableFile(path, f"the file holds no clicks. {rows}")
    return log


def _put_all(summary: LogSummary, names: Names, put: Put, progress: Progress) -> None:
    summary.continued = names.continued
    for number, batch in enumerate(batches(summary.log.clicks(names.series, names.repeats), MAX_BATCH)):
        progress("Storing clicks", number * MAX_BATCH, summary.log.usable)
        for _, click in batch:
            summary.read[click.kind] += click.clicks
            summary.emulated += click.emulated
        keyed, is_rise = dict(batch), False
        while keyed:
            known = put(keyed)
            for key in keyed.keys() - known.keys():
                summary.new[keyed[key].kind] += keyed[key].clicks
                summary.raised += is_rise
            if not summary.log.has_counts:
                break
            # Where a total has risen, the rise is a further row, whose key follows from that of the last.
            summary.fallen += sum(keyed[key].clicks < count for key, count in known.items())
            rises = {key: keyed[key].clicks - count for key, count in known.items() if keyed[key].clicks > count}
            keyed, is_rise = {_next_key(key): keyed[key]._replace(clicks=rise) for key, rise in rises.items()}, True


def _append(source: LogImport, keyed: Keyed) -> dict[str, int]:
    with turn():
        return append_clicks(source.stream, keyed, Origin.IMPORT, source)


def _stored_counts(stream: ClickStream, keyed: Keyed) -> dict[str, int]:
    return dict(stream.settled(stream.clicks.filter(key__in=keyed)).values_list("key", "count"))


def _next_key(key: str) -> str:
    return hashlib.blake2b(key.encode(), digest_size=16).hexdigest()
