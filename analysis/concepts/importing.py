"""From a click log to a study's stream."""

from dataclasses import dataclass, field
from pathlib import Path

from analysis.concepts.log_table import read_log, unread_columns
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks, stream_of
from analysis.concepts.tasks import nudge
from annotation.importing.image_ids import ImageMatcher
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.concepts.relevance import words_of


@dataclass
class ClickImport:
    rows: int = 0
    clicks: int = 0
    new_rows: int = 0
    passed_over: dict[str, list[int]] = field(default_factory=dict)
    """The lines, by cause."""
    unread_columns: list[str] = field(default_factory=list)
    recounted: int = 0
    """Rows that the study has already, with another count."""


def import_clicks(study: Study, path: Path, emulated: bool = False, progress: Progress = silent) -> ClickImport:
    """Imports a log, checked whole first. It is stored in batches, so that annotators' answers get in between; running
    it again after a stop adds only what is missing."""
    if not (photos := dict(study.images.with_file().values_list("name", "pk"))):
        raise HowhardError(f"the study {study.slug} has no photos; `howhard import_images` adds them")
    log, matcher, summary, clicks = read_log(path), ImageMatcher(study), ClickImport(), []
    for each in log:
        image_id = photos.get(matcher.match(each.row) or "")
        if image_id and each.clicks and words_of(each.query):
            clicks.append(NewClick(each.id, image_id, each.query, each.time, each.clicks, emulated))
            continue
        cause = "the study has no such photo" if not image_id else "no query" if each.clicks else "a count of 0"
        summary.passed_over.setdefault(cause, []).append(each.row.line)
    if len(summary.passed_over.get("the study has no such photo", ())) == len(log):
        first = min((each.row for each in log), key=lambda row: row.line)
        raise first.error(matcher.no_match_message(first.cells["image"]))
    stream = stream_of(study)
    for start in range(0, len(clicks), MAX_BATCH):
        progress("Storing clicks", start, len(clicks))
        summary.new_rows += record_clicks(stream, batch := clicks[start : start + MAX_BATCH])
        if "count" in log[0].row.cells:
            stored = dict(stream.clicks.filter(key__in=[click.key for click in batch]).values_list("key", "count"))
            summary.recounted += sum(stored[click.key] != click.clicks for click in batch)
    summary.unread_columns = unread_columns(path)
    summary.rows, summary.clicks = len(clicks), sum(click.clicks for click in clicks)
    if stream.concepts.exists():
        nudge(stream)
    return summary
