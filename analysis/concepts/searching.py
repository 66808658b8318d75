"""Ranking a study's photos for a query."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Sum
from django.urls import reverse

from analysis.concepts.evidence import Evidence, Meaning, evidence_for, meaning_of
from analysis.concepts.index import index_of
from analysis.concepts.models import Click, ClickStream, Kind, Origin
from annotation.models import Image, LabelledObject
from predictor.concepts.ranking import best_first
from predictor.concepts.relevance import Relevance

Ranked = dict[int, float | None]
"""Images' ids, best first, with their scores."""


def search(
    stream: ClickStream, query: str, limit: int, offset: int = 0, candidates: Sequence[int] | None = None
) -> dict[str, Any]:
    """With `candidates`, which are images' ids, only those are ranked. Where nothing tells them apart, as given."""
    meaning, evidence = look_up(stream, query)
    ranked = ranking(stream, meaning, evidence, offset + limit, candidates)
    taught_by = evidence and evidence.taught_by
    concept = taught_by or meaning.own or meaning.wider or meaning.listing
    return {
        "query": query,
        "concept": concept and concept.name,
        "ranked_by": ranked_by(meaning, evidence),
        "starts_from": _starts_from(meaning, evidence),
        "clicks": taught_by.clicks if taught_by else 0,
        "learned_to": concept and min(each.offset for each in (concept, meaning.own) if each),
        "emulated": stream.emulated > 0,
        "results": _results(stream, dict(list(ranked.items())[offset:]), meaning),
    }


def look_up(stream: ClickStream, query: str) -> tuple[Meaning, Evidence | None]:
    """There is no evidence until the photos are described."""
    meaning, index = meaning_of(stream, query), index_of(stream)
    return meaning, evidence_for(stream, index, meaning) if index else None


def ranked_by(meaning: Meaning, evidence: Evidence | None) -> str:
    return "detector" if evidence and evidence.taught_by else _starts_from(meaning, evidence)


def ranking(
    stream: ClickStream,
    meaning: Meaning,
    evidence: Evidence | None,
    count: int,
    candidates: Sequence[int] | None = None,
) -> Ranked:
    """The first `count`. Candidates that are not described yet come last."""
    hidden = set(stream.hidden.values_list("image", flat=True))
    count_with_hidden = count + len(hidden)
    if not evidence:
        ranked: Ranked = dict.fromkeys(_undescribed(stream, meaning, count_with_hidden, candidates))
    elif candidates is None:
        ranked = _best(evidence, slice(None) if evidence.has_scores else evidence.index.varied_first, count_with_hidden)
    else:
        rows = [row for row in evidence.index.rows(list(dict.fromkeys(candidates))) if row >= 0]
        ranked = _best(evidence, np.array(rows, int), count_with_hidden)
        ranked |= {image: None for image in candidates if image not in ranked}
    return dict([(image, score) for image, score in ranked.items() if image not in hidden][:count])


def _starts_from(meaning: Meaning, evidence: Evidence | None) -> str:
    return evidence.starts_from if evidence else "labels" if meaning.classes else "variety"


def _best(evidence: Evidence, rows: np.ndarray | slice, count: int) -> Ranked:
    scores = evidence.scores(rows) if evidence.has_scores else evidence.tiers[rows]
    best = best_first(scores, count)
    images = evidence.index.image_ids[rows][best].tolist()
    return dict(zip(images, scores[best].tolist(), strict=True)) if evidence.has_scores else dict.fromkeys(images)


def _undescribed(stream: ClickStream, meaning: Meaning, count: int, candidates: Sequence[int] | None) -> list[int]:
    """The photos with the label, and then the others."""
    labelled = (
        LabelledObject.objects.filter(category__in=meaning.classes)
        .exclude(difficult=True)
        .values_list("image", flat=True)
    )
    if candidates is not None:
        first = set(labelled.filter(image__in=candidates))
        return sorted(candidates, key=lambda image: image not in first)
    shuffled = stream.study.images.with_file().order_by("content_hash", "pk").values_list("pk", flat=True)
    return [*shuffled.filter(pk__in=labelled)[:count], *shuffled[:count]]


def _results(stream: ClickStream, ranked: Ranked, meaning: Meaning) -> list[dict[str, Any]]:
    study, clicks, marks = stream.study, Counter[int](), {}
    names = dict(Image.objects.filter(pk__in=ranked).values_list("pk", "name"))
    rows = Click.objects.filter(image__in=names, position__gt=meaning.own.since if meaning.own else 0)
    relevance, same = meaning.relevance, Relevance([meaning.query]).is_named
    for image, query, kind, origin, count in (
        stream.settled(rows.exclude(kind=Kind.IMPRESSION))
        .values_list("image", "query", "kind", "origin")
        .annotate(Sum("count"))
        .order_by()
    ):
        clicks[image] += count * (kind == Kind.CLICK and relevance(query))
        if (origin == Origin.PAGE or kind == Kind.MISFIT) and same(query):
            marks[image] = kind
    return [
        {
            "image": names[pk],
            "score": score,
            "clicks": clicks[pk],
            "mark": marks.get(pk),
            "thumbnail": reverse("thumbnail", args=[study.slug, pk]),
        }
        for pk, score in ranked.items()
        if pk in names
    ]
