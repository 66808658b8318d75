"""A study's stream as a log that `import_clicks` reads back to the same stream."""

from collections.abc import Iterator

from analysis.concepts.recording import stream_of
from annotation.models import Study
from howhard.files.csv_export import csv_lines

COLUMNS = ("image", "query", "time", "count", "event", "emulated", "stream_key")


def click_lines(study: Study) -> Iterator[str]:
    stream = stream_of(study)
    rows = stream.settled(stream.clicks.order_by("position"))
    found = rows.values_list("image__name", "query", "time", "count", "kind", "emulated", "key").iterator()
    return csv_lines(COLUMNS, ((image, query, time.isoformat(), *rest) for image, query, time, *rest in found))
