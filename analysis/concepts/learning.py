"""Bringing detectors up to date, each click exactly once.

A detector is a function of the clicks up to its offset, and is stored with that offset in one transaction that holds
only if nobody else has moved it. So a worker may die, or two may run, at any moment.
"""

import math
import time
from collections import defaultdict, deque
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from analysis.concepts.examples import Examples
from analysis.concepts.index import Index, index_of
from analysis.concepts.models import ClickStream, Concept, Kind, Origin, Reading, StoredDetector
from analysis.concepts.quality import ndcg_of_clicks
from analysis.concepts.truth import labels_of
from howhard.bulk import turn
from predictor.concepts import choices, storing
from predictor.concepts.detector import Detector
from predictor.concepts.kernels import Kernel
from predictor.concepts.lasvm import Lasvm, Rules
from predictor.concepts.relevance import QueryIndex, Relevance

BATCH = 2000
_BETWEEN_READINGS = 1.1


class IndexedClick(NamedTuple):
    position: int
    query: str
    clicks: int
    time: datetime
    kind: str
    origin: str
    image: int
    row: int

    @property
    def may_be_negative(self) -> bool:
        """For other concepts. The page's clicks are one person's, and not the paper's stream."""
        return self.kind == Kind.CLICK and self.origin != Origin.PAGE


@cache
def warm_up() -> None:
    """Loads the compiled steps, or compiles them, before somebody is waiting on a click."""
    svm = Lasvm.empty(Rules(1.0, Kernel(), budget=2), 4)
    for at, vector in enumerate(np.eye(4, dtype=np.float32)):
        svm.learn(vector, at % 2 == 0)


def catch_up(stream: ClickStream, seconds: float = math.inf) -> bool:
    """Learns from waiting clicks. The concepts least behind go first, so a new one holds up no live click.

    True if time ran out. It also stops at a click on an image that the index lacks, and marks the index out of date.
    """
    deadline, below = time.monotonic() + seconds, stream.settled_length
    while batch := _next_batch(stream, below):
        offset, end = batch
        concepts = list(stream.concepts.filter(offset=offset).defer("examples"))
        # After the concepts are read: a change of backbone then shows here, or in their generation.
        stream.refresh_from_db()
        if not (index := index_of(stream)):
            return False
        clicks, end = _next_clicks(stream, index, offset, end)
        if end == offset:
            ClickStream.objects.filter(pk=stream.pk, index_file_name=stream.index_file_name).update(index_version="")
            below = end
            continue
        queries = QueryIndex({click.query for click in clicks})
        relevant = {concept: queries.relevant_to(concept.relevance) for concept in concepts}
        for concept in filter(relevant.get, concepts):
            _advance(concept, index, clicks, relevant[concept], end)
            if time.monotonic() > deadline:
                return True
        _pass_by([concept for concept in concepts if not relevant[concept]], index, clicks, end)
        if time.monotonic() > deadline:
            return True
    return False


def _next_batch(stream: ClickStream, below: int) -> tuple[int, int] | None:
    """The offset of the concepts that go next, and the position to which they go.

    In a backlog, those that the end of a turn left a batch behind first rejoin the others. Or every turn would split
    the concepts further, and each would read the clicks for itself.
    """
    offsets = stream.concepts.filter(offset__lt=below).order_by("-offset").values_list("offset", flat=True)
    match list(offsets.distinct()[:2]):
        case [first, second] if first - second <= BATCH < below - first:
            return second, first
        case [first, *_]:
            return first, min(first + BATCH, stream.settled_length)
    return None


def _next_clicks(stream: ClickStream, index: Index, offset: int, end: int) -> tuple[list[IndexedClick], int]:
    """The clicks up to `end` that the index allows, and the position that they reach. A deleted image leaves gaps."""
    rows = (
        stream.clicks.filter(position__gt=offset, position__lte=end)
        .exclude(image__content_hash="")
        .order_by("position")
    )
    found = list(rows.values_list("position", "query", "count", "time", "kind", "origin", "image"))
    places = index.rows([image for *_, image in found])
    clicks = [IndexedClick(*click, row) for click, row in zip(found, places, strict=True)]
    end = next((click.position - 1 for click in clicks if click.row < 0 and click.kind != Kind.IMPRESSION), end)
    return [click for click in clicks if click.position <= end], end


def _advance(concept: Concept, index: Index, clicks: list[IndexedClick], relevant: set[str], end: int) -> None:
    pool, svm, examples = _pool(concept, index), _svm(concept, index), Examples.of(concept)
    detector = Detector(svm, index.vectors, concept.criterion, pool)
    readings = _learn(concept, detector, examples, index, clicks, relevant)
    stored = StoredDetector(concept=concept, data=storing.to_bytes(svm))
    counts = {"clicks": concept.clicks, "support_vectors": len(svm.support), "examples": examples.stored()}
    with turn():
        unmoved = Concept.objects.filter(pk=concept.pk, generation=concept.generation, offset=concept.offset)
        if unmoved.update(offset=end, pool=index.image_ids[list(pool)].tolist(), **counts):
            stored.save()
            Reading.objects.bulk_create(readings)


def _pass_by(concepts: list[Concept], index: Index, clicks: list[IndexedClick], end: int) -> None:
    """For concepts to which none of the clicks is relevant. Most have the same pool, and so share a statement."""
    alike, latest = defaultdict(list), [click.row for click in clicks if click.may_be_negative][-choices.POOL :]
    for concept in concepts:
        (pool := _pool(concept, index)).extend(latest)
        alike[tuple(pool), concept.generation, concept.offset].append(concept.pk)
    with turn():
        for (rows, generation, offset), ids in alike.items():
            unmoved = Concept.objects.filter(pk__in=ids, generation=generation, offset=offset)
            unmoved.update(offset=end, pool=index.image_ids[list(rows)].tolist())


def _pool(concept: Concept, index: Index) -> deque[int]:
    return deque((row for row in index.rows(concept.pool) if row >= 0), choices.POOL)


def _learn(
    concept: Concept,
    detector: Detector,
    examples: Examples,
    index: Index,
    clicks: list[IndexedClick],
    relevant: set[str],
) -> list[Reading]:
    readings, svm, labels = [], detector.svm, cache(partial(labels_of, concept, index))
    synonyms = [(synonym, Relevance([synonym])) for synonym in concept.synonyms]
    synonym_in = cache(lambda query: next((synonym for synonym, holds in synonyms if holds(query)), ""))
    is_named = cache(concept.is_named)  # what is no black cat may still be a cat
    for click in clicks:
        if click.query not in relevant:
            if click.may_be_negative:
                detector.pool.append(click.row)
            continue
        image = click.image
        if click.kind == Kind.IMPRESSION:
            if is_named(click.query):
                examples.add_passes(image, click.clicks)
            continue
        if click.kind == Kind.MISFIT:
            if is_named(click.query):
                examples.add_misfit(image)
                if concept.clicks:
                    svm.learn(index.vectors[click.row], False)
            continue
        examples.add_clicks(image, synonym_in(click.query), click.clicks)
        detector.learn(click.row, clicks=click.clicks, of_a_crowd=click.origin != Origin.PAGE)
        before, concept.clicks = concept.clicks, concept.clicks + click.clicks
        if _stage(before) < _stage(concept.clicks):
            reading = Reading(concept=concept, clicks=concept.clicks, time=click.time, support_vectors=len(svm.support))
            if (truth := labels()) is not None:
                reading.ndcg = ndcg_of_clicks(truth, index, examples, svm.expansion(), svm.positives())
            readings.append(reading)
    return readings


def _svm(concept: Concept, index: Index) -> Lasvm:
    if stored := concept.stored_detector():
        return storing.svm_of(bytes(stored.data))
    return new_svm(concept, index)


def new_svm(concept: Concept, index: Index) -> Lasvm:
    rules = Rules(choices.C, Kernel(concept.kernel, choices.GAMMA), choices.BUDGET, half_life=choices.HALF_LIFE)
    return Lasvm.empty(rules, index.vectors.shape[1])


def _stage(clicks: int) -> int:
    return int(math.log(clicks, _BETWEEN_READINGS)) if clicks else -1
