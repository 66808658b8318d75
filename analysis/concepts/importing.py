"""From a click log to a study's stream."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from analysis.concepts.log_table import read_log, unread_columns
from analysis.concepts.models import Origin
from analysis.concepts.recording import MAX_BATCH, append_clicks, stream_of
from analysis.concepts.tasks import nudge
from analysis.concepts.unfinished import all_or_nothing
from annotation.importing.image_ids import ImageMatcher
from annotation.models import Study
from howhard.bulk import batches, turn
from howhard.errors import HowhardError
from howhard.files.tables import Row
from howhard.progress import Progress, silent
from predictor.concepts.relevance import words_of

_NO_PHOTO = "the study has no such photo"


@dataclass
class ClickImport:
    rows: int = 0
    clicks: int = 0
    new_rows: int = 0
    passed_over: Counter[str] = field(default_factory=Counter)
    first_passed_over: dict[str, Row] = field(default_factory=dict)
    """Both by cause."""
    unread_columns: list[str] = field(default_factory=list)
    recounted: int = 0
    """Rows that the study has already, with another count."""


def import_clicks(study: Study, path: Path, emulated: bool = False, progress: Progress = silent) -> ClickImport:
    """Imports a log, checked whole first. It is stored in turns, so that annotators' answers get in between."""
    if not (photos := dict(study.images.with_file().values_list("name", "pk"))):
        raise HowhardError(f"the study {study.slug} has no photos; `howhard import_images` adds them")
    matcher, summary = ImageMatcher(study), ClickImport()

    def image_of(row: Row, query: str, clicks: int) -> int | None:
        image_id = photos.get(matcher.match(row) or "")
        if image_id and clicks and words_of(query):
            summary.rows, summary.clicks = summary.rows + 1, summary.clicks + clicks
            return image_id
        cause = _NO_PHOTO if not image_id else "no query" if clicks else "a count of 0"
        summary.passed_over[cause] += 1
        summary.first_passed_over.setdefault(cause, row)
        return None

    progress("Reading the log", 0, 1)
    log = read_log(path, image_of)
    if not summary.rows and list(summary.passed_over) == [_NO_PHOTO]:
        first = summary.first_passed_over[_NO_PHOTO]
        raise first.error(matcher.no_match_message(first.cells["image"]))
    summary.unread_columns = unread_columns(path)
    with all_or_nothing(stream := stream_of(study), progress):
        for number, batch in enumerate(batches(log.clicks(emulated), MAX_BATCH)):
            progress("Storing clicks", number * MAX_BATCH, summary.rows)
            keyed = {click.key: click for click in batch}
            with turn():
                known = append_clicks(stream, keyed, Origin.IMPORT)
            summary.new_rows += len(keyed) - len(known)
            if log.has_counts:
                summary.recounted += sum(count != keyed[key].clicks for key, count in known.items())
    if stream.concepts.exists():
        nudge(stream)
    return summary
