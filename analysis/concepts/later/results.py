"""Each concept's result, which a job works out and its pages show."""

import math
from collections.abc import Iterable
from typing import Any

from analysis.concepts.index import index_of
from analysis.concepts.models import ClickStream, Concept
from analysis.findings.cache import keep, kept
from howhard.progress import Progress
from predictor.concepts.held_out import LEAST_CLICKS

_NAME = "later clicks"
_GROWTH = 1.1


def results_of(stream: ClickStream, concepts: Iterable[Concept]) -> tuple[dict[int, dict[str, Any]], bool]:
    """By concept, and whether any is due. One that lags only by some clicks is still shown."""
    stored, found, is_due = kept(stream.study, _NAME, None) or {}, {}, False
    for concept in concepts:
        entry = stored.get(str(concept.pk))
        if entry and entry["of"] == _state(stream, concept) and concept.clicks >= LEAST_CLICKS:
            found[concept.pk] = entry
        is_due |= _is_due(stream, concept, entry)
    return found, is_due and bool(stream.index_file_name)


def measure_concepts(stream: ClickStream, progress: Progress) -> None:
    from analysis.concepts.later.replay import Replay

    concepts, stored = list(stream.concepts.defer("pool", "examples")), kept(stream.study, _NAME, None) or {}
    due = [concept for concept in concepts if _is_due(stream, concept, stored.get(str(concept.pk)))]
    if not due or not (index := index_of(stream)):
        return
    progress("Reading the clicks", 0, 1)
    replay, entries = Replay(stream, index), {key: stored[key] for each in concepts if (key := str(each.pk)) in stored}
    for done, concept in enumerate(due):
        progress("Testing the rankings on later clicks", done, len(due))
        entries[str(concept.pk)] = replay.judge(concept) | {
            "of": _state(stream, concept),
            "at": _stage(stream, concept),
        }
    keep(stream.study, _NAME, None, entries)


def _is_due(stream: ClickStream, concept: Concept, entry: dict[str, Any] | None) -> bool:
    current = entry and (entry["of"], entry["at"]) == (_state(stream, concept), _stage(stream, concept))
    return concept.clicks >= LEAST_CLICKS and not current


def _state(stream: ClickStream, concept: Concept) -> list[Any]:
    """Where any of these has changed, the result is of another ranking."""
    return [concept.generation, stream.backbone, bool(stream.text_file_name)]


def _stage(stream: ClickStream, concept: Concept) -> list[Any]:
    return [int(math.log(max(concept.clicks, 1), _GROWTH)), stream.index_version]
