"""The paper's tables for a study. What is slow to compute is cached until its inputs change."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import objects_frame, responses_of, scores_series
from analysis.models import Finding, ScoreSet
from analysis.stats.agreement import one_against_all
from analysis.stats.classes import class_scores
from analysis.stats.properties import PROPERTIES, combined_tau, image_properties, property_taus
from annotation.models import Study
from howhard import __version__
from predictor.metrics import kendall_tau

SHOWN_AT_EACH_END = 12
HISTOGRAM_BINS = 40


def agreement(study: Study) -> dict[str, Any] | None:
    """Table 1, on the gold images, among the trusted people who answered them all."""
    gold = study.images.filter(gold=True).exclude(questions__retired=True)
    rows = responses_of(study).filter(image__in=gold, left_out="")
    times = list(rows.values_list("enrolment__annotator__pseudonym", "image", "rt_ms"))
    frame = pd.DataFrame(times, columns=["annotator", "image", "rt_ms"])
    return one_against_all(frame, list(gold.values_list("pk", flat=True)))


def properties(study: Study, score_set: ScoreSet | None) -> dict[str, dict[str, Any]]:
    """Table 2."""
    if score_set is None:
        return {name: {"tau": None, "images": 0} for name in (*PROPERTIES, "combined")}

    def compute() -> list:
        scores = scores_series(score_set)
        labelled = study.images.exclude(labels_hash="").values_list("name", flat=True)
        table = image_properties(objects_frame(study), scores.index.intersection(list(labelled)))
        return [*property_taus(table, scores).items(), ("combined", combined_tau(table, scores))]

    return dict(_cached(study, score_set, "properties", compute))


def classes(study: Study, score_set: ScoreSet | None) -> dict[str, dict[str, Any]]:
    """Table 3."""
    if score_set is None:
        return {}

    def compute() -> list:
        return list(class_scores(objects_frame(study), scores_series(score_set)).items())

    return dict(_cached(study, score_set, "classes", compute))


def distribution(score_set: ScoreSet) -> dict[str, Any]:
    scores = np.array(score_set.scores.values_list("score", flat=True))
    counts, edges = np.histogram(scores, bins=min(HISTOGRAM_BINS, max(len(scores) // 6, 5)))
    return {
        "images": len(scores),
        "mean": float(scores.mean()),
        "sd": float(scores.std(ddof=1)) if len(scores) > 1 else None,
        "min": float(scores.min()),
        "median": float(np.median(scores)),
        "max": float(scores.max()),
        "histogram": {"edges": edges.tolist(), "counts": counts.tolist()},
    }


def extremes(score_set: ScoreSet, hardest: bool) -> list[dict[str, Any]]:
    """The easiest or the hardest images, among those that can be shown if any can."""
    with_file = score_set.scores.exclude(image__content_hash="")
    scores = with_file if with_file.exists() else score_set.scores.all()
    ranked = scores.order_by("-score" if hardest else "score", "image__name")[:SHOWN_AT_EACH_END]
    rows = ranked.values_list("image__name", "score", "image", "image__content_hash")
    return [{"image": name, "score": score, "photo": pk if content else None} for name, score, pk, content in rows]


def planted_tau(score_set: ScoreSet) -> float | None:
    """For a simulation: how well the scores bring back the order that was planted."""
    pairs = list(
        score_set.scores.exclude(image__planted_difficulty=None).values_list("score", "image__planted_difficulty")
    )
    return kendall_tau(*zip(*pairs, strict=True)) if score_set.simulated and pairs else None


def warm_up(study: Study) -> None:
    """Fill the cache, so that the first look at a dashboard does not wait."""
    score_set = study.score_sets.active()
    properties(study, score_set)
    classes(study, score_set)


def _cached(study: Study, score_set: ScoreSet, name: str, compute: Callable[[], list]) -> list:
    """Values are lists of pairs, because PostgreSQL does not keep the order of a JSON object's keys."""
    inputs = f"{__version__} scores {score_set.pk} labels {study.labels_version}"
    if found := study.findings.filter(name=name, inputs=inputs).first():
        return found.value or []
    value = compute()
    Finding.objects.update_or_create(study=study, name=name, defaults={"inputs": inputs, "value": value})
    return value
