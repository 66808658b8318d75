"""Ranking a study's photos for a query."""

from collections import Counter
from typing import Any

import numpy as np
from django.db.models import Sum
from django.urls import reverse

from analysis.concepts.editing import FREQUENT, concept_named
from analysis.concepts.index import Index, index_of
from analysis.concepts.models import Click, ClickStream, Concept, Kind
from analysis.concepts.truth import classes_named
from annotation.models import LabelledObject, Study
from annotation.wording import spoken_name
from predictor.concepts.ranking import best_first
from predictor.concepts.relevance import Relevance
from predictor.concepts.storing import expansion_of

Ranked = dict[int, float | None]
"""Images' ids, best first, with their scores."""


def search(
    stream: ClickStream, query: str, limit: int, offset: int = 0, concept: Concept | None = None
) -> dict[str, Any]:
    concept, index = concept or _concept_for(stream, query), index_of(stream)
    relevance = concept.relevance if concept else Relevance([query])
    hidden = set(stream.hidden.values_list("image", flat=True))
    if concept and index and (scores := detector_scores(concept, index)) is not None:
        rows = best_first(scores, offset + limit + len(hidden))
        ranked_by, ranked = "detector", dict(zip(index.image_ids[rows].tolist(), scores[rows].tolist(), strict=True))
    else:
        ranked_by, ranked = _before_any_click(stream.study, index, query, relevance, offset + limit + len(hidden))
    return {
        "query": query,
        "concept": concept and concept.name,
        "ranked_by": ranked_by,
        "clicks": concept.clicks if concept else 0,
        "learned_to": concept and concept.offset,
        "emulated": stream.emulated > 0,
        "results": _results(
            stream, dict([each for each in ranked.items() if each[0] not in hidden][offset:][:limit]), relevance
        ),
    }


def detector_scores(concept: Concept, index: Index) -> np.ndarray | None:
    """The detector's score for each row of the index. None before the first relevant click."""
    if not (stored := concept.stored_detector()):
        return None
    expansion = expansion_of(bytes(stored.data))
    return expansion(index.vectors) if expansion.coefficients.any() else None


def _concept_for(stream: ClickStream, query: str) -> Concept | None:
    """Until "black cat" has a few clicks of its own, the detector of "cat" answers, which learns them too."""
    named = concept_named(stream, query)
    if named and named.clicks >= FREQUENT:
        return named
    wider = (each for each in stream.concepts.filter(clicks__gt=named.clicks if named else 0) if each.relevance(query))
    return max(wider, key=lambda each: (each.clicks >= FREQUENT, len(each.name), each.clicks), default=named)


def _before_any_click(
    study: Study, index: Index | None, query: str, relevance: Relevance, count: int
) -> tuple[str, Ranked]:
    """The photos that are labelled with a class that the query names, and then a varied choice."""
    classes = classes_named(study, relevance) or [
        each for each in study.categories.all() if Relevance([each.name, spoken_name(each.name)])(query)
    ]
    objects = LabelledObject.objects.filter(category__in=classes).exclude(difficult=True)
    shuffled = study.images.with_file().order_by("content_hash", "pk")
    labelled = list(shuffled.filter(pk__in=objects.values("image")).values_list("pk", flat=True)[:count])
    ids = [*labelled, *(index.varied.tolist() if index else []), *shuffled.values_list("pk", flat=True)[:count]]
    return "labels" if labelled else "variety", dict.fromkeys(list(dict.fromkeys(ids))[:count])


def _results(stream: ClickStream, ranked: Ranked, relevance: Relevance) -> list[dict[str, Any]]:
    study, clicks = stream.study, Counter[int]()
    names = dict(study.images.filter(pk__in=ranked).values_list("pk", "name"))
    for image, query, count in (
        stream.settled(Click.objects.filter(image__in=names, kind=Kind.CLICK))
        .values_list("image", "query")
        .annotate(Sum("count"))
        .order_by()
    ):
        clicks[image] += count * relevance(query)
    return [
        {
            "image": names[pk],
            "score": score,
            "clicks": clicks[pk],
            "thumbnail": reverse("thumbnail", args=[study.slug, pk]),
        }
        for pk, score in ranked.items()
        if pk in names
    ]
