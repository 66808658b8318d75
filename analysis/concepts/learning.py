"""Bringing detectors up to date, each click exactly once.

A detector is a function of the clicks up to its offset, and is stored with that offset in one transaction that holds
only if nobody else has moved it. So a worker may die, or two may run, at any moment.
"""

import math
import time
from collections import deque
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Max

from analysis.concepts.index import Index, index_of
from analysis.concepts.models import ClickStream, Concept, Reading, StoredDetector
from analysis.concepts.truth import DEPTH, labels_of
from predictor.concepts import choices, storing
from predictor.concepts.detector import Detector
from predictor.concepts.kernels import Kernel
from predictor.concepts.lasvm import Lasvm, Rules
from predictor.concepts.ranking import ndcg

BATCH = 2000
_BETWEEN_READINGS = 1.1


class IndexedClick(NamedTuple):
    position: int
    query: str
    clicks: int
    time: datetime
    row: int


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
    deadline, below = time.monotonic() + seconds, stream.length
    while (offset := stream.concepts.filter(offset__lt=below).aggregate(at=Max("offset"))["at"]) is not None:
        concepts = list(stream.concepts.filter(offset=offset))
        # After the concepts are read: a change of backbone then shows here, or in their generation.
        stream.refresh_from_db()
        if not (index := index_of(stream)):
            return False
        clicks, end = _next_clicks(stream, index, offset)
        if end == offset:
            ClickStream.objects.filter(pk=stream.pk, index_file_name=stream.index_file_name).update(index_version="")
            below = end
            continue
        queries = {click.query for click in clicks}
        relevant = {concept: set(filter(concept.relevance, queries)) for concept in concepts}
        for concept in sorted(concepts, key=lambda each: not relevant[each]):
            _advance(concept, index, clicks, relevant[concept], end)
            if time.monotonic() > deadline:
                return True
    return False


def _next_clicks(stream: ClickStream, index: Index, offset: int) -> tuple[list[IndexedClick], int]:
    """The next batch of clicks, and the position that it reaches. The clicks of a deleted image leave gaps."""
    end = min(offset + BATCH, stream.length)
    rows = stream.clicks.filter(position__gt=offset, position__lte=end).exclude(image__content_hash="")
    found = list(rows.order_by("position").values_list("position", "query", "count", "time", "image"))
    places = index.rows([image for *_, image in found])
    clicks = [IndexedClick(*click[:-1], row) for click, row in zip(found, places, strict=True)]
    end = next((click.position - 1 for click in clicks if click.row < 0), end)
    return [click for click in clicks if click.position <= end], end


def _advance(concept: Concept, index: Index, clicks: list[IndexedClick], relevant: set[str], end: int) -> None:
    pool = deque((row for row in index.rows(concept.pool) if row >= 0), choices.POOL)
    stored, readings = None, []
    if relevant:
        svm = _svm(concept, index)
        readings = _learn(concept, Detector(svm, index.vectors, concept.criterion, pool), index, clicks, relevant)
        stored, concept.support_vectors = StoredDetector(concept=concept, data=storing.to_bytes(svm)), len(svm.support)
    else:
        pool.extend(click.row for click in clicks)
    counts = {"clicks": concept.clicks, "support_vectors": concept.support_vectors}
    with transaction.atomic():
        unmoved = Concept.objects.filter(pk=concept.pk, generation=concept.generation, offset=concept.offset)
        if unmoved.update(offset=end, pool=index.image_ids[list(pool)].tolist(), **counts) and stored:
            stored.save()
            Reading.objects.bulk_create(readings)


def _learn(
    concept: Concept, detector: Detector, index: Index, clicks: list[IndexedClick], relevant: set[str]
) -> list[Reading]:
    readings, svm, labels = [], detector.svm, cache(partial(labels_of, concept, index))
    for click in clicks:
        if click.query not in relevant:
            detector.pool.append(click.row)
            continue
        detector.learn(click.row, clicks=click.clicks)
        before, concept.clicks = concept.clicks, concept.clicks + click.clicks
        if _stage(before) < _stage(concept.clicks):
            reading = Reading(concept=concept, clicks=concept.clicks, time=click.time, support_vectors=len(svm.support))
            if (truth := labels()) is not None:
                reading.ndcg = ndcg(truth, svm.expansion()(index.vectors), [DEPTH])[0]
            readings.append(reading)
    return readings


def _svm(concept: Concept, index: Index) -> Lasvm:
    if stored := StoredDetector.objects.filter(concept=concept).first():
        return storing.svm_of(bytes(stored.data))
    rules = Rules(choices.C, Kernel(concept.kernel, choices.GAMMA), choices.BUDGET, half_life=choices.HALF_LIFE)
    return Lasvm.empty(rules, index.vectors.shape[1])


def _stage(clicks: int) -> int:
    return int(math.log(clicks, _BETWEEN_READINGS)) if clicks else -1
