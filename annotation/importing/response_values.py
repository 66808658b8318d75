"""What a row of a result file makes of a response's fields."""

from typing import Any

from annotation.collecting.recording import TOO_QUICK_MS
from annotation.datasets.results.records import ResponseRecord
from annotation.importing.repeats import Given, Stored
from annotation.models import Response

FIELDS = (
    *("image_id", "position", "sitting", "asked_about", "answer", "rt_ms", "at_least_ms", "too_quick"),
    *("impossibly_long", "stated_true_answer", "stated_correct", "further_columns"),
)
"""All that an import sets."""
UNSTATED = {"sitting": "", "asked_about": "", "at_least_ms": None, "further_columns": None}


def values_of(given: Given, known_truth: bool | None = None) -> dict[str, Any]:
    """Without what the file does not state, so that a correction keeps what was known."""
    record = given.record
    values = {
        "image_id": given.image,
        **_answer(record, known_truth if record.true_answer is None else record.true_answer),
        "rt_ms": record.rt_ms,
        "too_quick": record.rt_ms is not None and record.rt_ms < TOO_QUICK_MS,
        "impossibly_long": record.impossibly_long,
    }
    if record.rt_ms or record.at_least_ms:
        values["at_least_ms"] = record.at_least_ms
    stated: dict[str, Any] = {
        "position": record.position,
        "sitting": record.sitting or None,
        "asked_about": record.asked_about or None,
    }
    stated["further_columns"] = record.further or None
    return values | {name: value for name, value in stated.items() if value is not None}


def _answer(record: ResponseRecord, true_answer: bool | None) -> dict[str, Any]:
    """The answer follows from right or wrong where the true one is known. Only otherwise is right or wrong kept."""
    if true_answer is None or record.rt_ms is None:
        return {"answer": record.answer, "stated_true_answer": true_answer, "stated_correct": record.correct}
    answer = Response.Answer.of(true_answer == record.correct)
    return {"answer": answer, "stated_true_answer": true_answer, "stated_correct": None}


def additions_of(record: ResponseRecord, stored: Stored) -> dict[str, Any]:
    """What an earlier import of this response was not told."""
    added = _answer(record, record.true_answer) if stored.true_answer is None and record.true_answer is not None else {}
    if added and record.further:  # which holds the key, now that the answer becomes Yes or No
        added["further_columns"] = record.further
    if stored.at_least_ms is None and record.at_least_ms is not None:
        added["at_least_ms"] = record.at_least_ms
    return added
