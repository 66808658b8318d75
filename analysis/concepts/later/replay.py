"""Ranking as search would have, had it seen only the earlier clicks."""

from array import array
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import F, Q

from analysis.concepts.evidence import before_any_click, meaning_of
from analysis.concepts.examples import Examples
from analysis.concepts.index import Index
from analysis.concepts.learning import new_svm
from analysis.concepts.models import ClickStream, Concept, Kind, Origin
from predictor.concepts import choices
from predictor.concepts.detector import Detector
from predictor.concepts.feedback import Feedback, scores
from predictor.concepts.held_out import LATER_SHARE, LEAST_CLICKS, compare_orders
from predictor.concepts.kernels import Expansion
from predictor.concepts.relevance import QueryIndex

MOST_ROWS = 1_000_000
_CLICK, _IMPRESSION, _MISFIT = range(3)
_KINDS = {Kind.CLICK: _CLICK, Kind.IMPRESSION: _IMPRESSION, Kind.MISFIT: _MISFIT}


class Replay:
    """A stream's latest rows on the photos that search shows, by time."""

    def __init__(self, stream: ClickStream, index: Index, seed: int = 0) -> None:
        self.stream, self.index, self.seed = stream, index, seed
        self.queries: dict[str, int] = {}
        latest = stream.settled(stream.clicks.filter(position__gt=stream.settled_length - MOST_ROWS))
        rows = latest.annotate(untimed=Q(time__gte=F("log_import__at"))).order_by("time", "position")
        numbers, fields = array("q"), ("image", "query", "count", "kind", "origin", "untimed", "position")
        for image, query, count, kind, origin, untimed, position in rows.values_list(*fields).iterator():
            number = self.queries.setdefault(query, len(self.queries))
            numbers.extend((image, number, count, _KINDS[kind], origin != Origin.PAGE, bool(untimed), position))
        table = np.asarray(numbers, np.int64).reshape(-1, len(fields))
        self.shown = ~np.isin(index.image_ids, list(stream.hidden.values_list("image", flat=True)))
        table = table[np.isin(table[:, 0], index.image_ids)]
        self.images, self.query, self.counts, self.kinds, self.of_a_crowd, self.untimed, self.positions = table.T
        self.rows, self.by_words = index.image_ids.searchsorted(self.images), QueryIndex(self.queries)
        self.others = np.flatnonzero((self.kinds == _CLICK) & (self.of_a_crowd == 1))

    def judge(self, concept: Concept) -> dict[str, Any]:
        """The concept need not be a stored one. `all` and `new` are None where the clicks are too few."""
        relevant = [self.queries[query] for query in self.by_words.relevant_to(concept.relevance)]
        own = np.flatnonzero(np.isin(self.query, relevant) & (self.positions > concept.since))
        clicks = np.where(self.kinds[own] == _CLICK, self.counts[own], 0)
        result = {"name": concept.name, "clicks": int(clicks.sum()), "at_random": False, "all": None, "new": None}
        if clicks.sum() < LEAST_CLICKS:
            return result
        # Totals with no time have no earlier and later, so each of their clicks falls to one side by chance.
        if at_random := bool((self.untimed[own] & (clicks > 1)).any()):
            earlier = np.random.default_rng(self.seed).binomial(self.counts[own], 1 - LATER_SHARE)
        else:
            earlier = self.counts[own] * (clicks.cumsum() <= round((1 - LATER_SHARE) * clicks.sum()))
        before = np.minimum(earlier, clicks)
        by_photo = [np.bincount(self.rows[own], each, len(self.shown)) for each in (before, clicks - before)]
        if not before.any():
            return result
        prior, labels = before_any_click(self.stream, self.index, meaning_of(self.stream, concept.name))
        feedback = self._learn(concept, own[earlier > 0], earlier[earlier > 0])
        learned, start = (scores(self.index.vectors, each, prior, labels) for each in (feedback, Feedback()))
        starts_from = "labels" if labels is not None else "variety" if prior is None else "text"
        compared = compare_orders(*(each[self.shown] for each in (learned, start, *by_photo)))
        return result | compared | {"earlier": int(before.sum()), "at_random": at_random, "starts_from": starts_from}

    def _learn(self, concept: Concept, own: np.ndarray, counts: np.ndarray) -> Feedback:
        examples, texts = Examples([]), list(self.queries)
        named = {each for each in set(self.query[own].tolist()) if concept.is_named(texts[each])}
        is_used = (self.kinds[own] == _CLICK) | np.isin(self.query[own], list(named))
        own, counts = own[is_used], counts[is_used]
        for image, kind, count in zip(
            self.images[own].tolist(), self.kinds[own].tolist(), counts.tolist(), strict=True
        ):
            if kind == _CLICK:
                examples.add_clicks(image, "", count)
            elif kind == _IMPRESSION:
                examples.add_passes(image, count)
            else:
                examples.add_misfit(image)
        feedback = examples.feedback(self.index)
        return replace(feedback, detector=self._detector(concept, own, counts)) if feedback.detector_share else feedback

    def _detector(self, concept: Concept, own: np.ndarray, counts: np.ndarray) -> Expansion:
        vectors, relevant = self.index.vectors, self.by_words.relevant_to(concept.relevance)
        detector = Detector(new_svm(concept, self.index), vectors, concept.criterion, deque(maxlen=choices.POOL))
        others = self.others[~np.isin(self.query[self.others], [self.queries[query] for query in relevant])]
        seen = 0
        for at, count, reached in zip(own.tolist(), counts.tolist(), others.searchsorted(own).tolist(), strict=True):
            detector.pool.extend(self.rows[others[max(seen, reached - choices.POOL) : reached]].tolist())
            seen = reached
            if self.kinds[at] == _CLICK:
                detector.learn(int(self.rows[at]), clicks=count, of_a_crowd=bool(self.of_a_crowd[at]))
            elif self.kinds[at] == _MISFIT and detector.svm.clock:
                detector.svm.learn(vectors[self.rows[at]], False)
        return detector.svm.expansion()
