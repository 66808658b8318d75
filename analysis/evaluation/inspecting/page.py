"""The page of an inspection. However many photos there are, it pictures a fixed number."""

import base64
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from analysis.evaluation.collection import Collection
from analysis.evaluation.html import THUMBNAIL_SIDE, data_url, render, small_copy
from analysis.evaluation.inspecting.findings import Findings, leaks
from analysis.evaluation.inspecting.splits import CONFIDENCE, SET_NAMES
from analysis.evaluation.inspecting.spread import group_rows, histogram
from analysis.evaluation.levels import easiest_first
from analysis.evaluation.scoring import Scores
from howhard.files.csv_export import csv_lines
from predictor.cards import scale_in_words
from predictor.maps import draw_map
from predictor.model import Model

AT_EACH_END = 8
_MOST_UNFAMILIAR, _MOST_GROUPS, _MOST_OF_A_GROUP, _MOST_CLASSES, _MOST_NAMED = 18, 12, 4, 30, 1000
_SMALL, _TINY = 260, 140
Picture = Callable[[str, int], dict[str, Any]]


def ends(collection: Collection, scores: Scores) -> tuple[list[str], list[str]]:
    """The easiest and the hardest of the photos that can be shown, each from its extreme."""
    damaged = {image for image, each in scores.predictions.items() if each.problem}
    whole = {photo.image for photo in collection.photos if photo.read} - damaged
    ordered = [image for image in easiest_first(scores.values) if image in whole]
    half = len(ordered) // 2
    return ordered[:half][:AT_EACH_END], ordered[half:][::-1][:AT_EACH_END]


def page_of(collection: Collection, scores: Scores, model: Model, findings: Findings) -> str:
    photos, picture = findings.photos, _picturing(collection, scores)
    scored, predicted = photos.dropna(subset="score"), photos.dropna(subset="predicted_score")
    is_bundled = model.card.get("recipe") == "bundled"
    is_predicted = scored["score"].equals(predicted["predicted_score"])
    easiest, hardest = ends(collection, scores)
    unfamiliar = list(photos.index[photos["unfamiliar"].fillna(False)])
    damaged = [each.problem for each in scores.predictions.values() if each.problem]
    shown_elsewhere = {*damaged, *(f"{problem}; left out" for problem in damaged)}
    classes = _members((photo.image, photo.classes) for photo in collection.photos if photo.image in scores.values)
    context = {
        "name": collection.name,
        "notes": [note for note in collection.notes if note not in shown_elsewhere],
        "scores": scores,
        "is_predicted": is_predicted,
        "is_bundled": is_bundled,
        "learned_from": model.card.get("scores"),
        "count": len(scored),
        "quantiles": scored["score"].quantile([0.1, 0.5, 0.9]).tolist(),
        "typical": len(predicted) and scale_in_words(predicted["percentile"].median(), model.card),
        "cautions": findings.cautions,
        "given_spread": not is_predicted and histogram(scored["score"].to_numpy()),
        "predicted_spread": len(predicted) and histogram(predicted["predicted_score"].to_numpy(), model.scale),
        "reasons": _reasons(scored, scores),
        "hardest": [picture(image, THUMBNAIL_SIDE) for image in hardest],
        "easiest": [picture(image, THUMBNAIL_SIDE) for image in easiest],
        "classes": _classes(scored, classes, picture),
        "splits": _splits(scored, picture),
        "gaps": findings.gaps,
        "confidence": CONFIDENCE,
        "knows_unfamiliar": bool(photos["unfamiliar"].count()),
        "unfamiliar": unfamiliar,
        "unfamiliar_shown": [picture(image, _SMALL) for image in _evenly(unfamiliar, _MOST_UNFAMILIAR)],
        "damaged": damaged,
        "duplicates": _duplicates(findings, picture),
        "most_named": _MOST_NAMED,
        "csv": f"data:text/csv;charset=utf-8;base64,{base64.b64encode(as_csv(photos, scores).encode()).decode()}",
    }
    return render("evaluation/inspecting/report.html", context)


def as_csv(photos: pd.DataFrame, scores: Scores) -> str:
    table = photos.round(4).reset_index()
    table.insert(2, "origin", np.where(table["score"].notna(), scores.origin, ""))
    return "".join(csv_lines(list(table), table.astype(object).where(table.notna(), None).to_numpy().tolist()))


def _picturing(collection: Collection, scores: Scores) -> Picture:
    by_image = {photo.image: photo for photo in collection.photos}

    @cache
    def picture(image: str, side: int) -> dict[str, Any]:
        photo, prediction = by_image[image], scores.predictions.get(image)
        shown = {"photo": photo, "score": scores.values.get(image), "prediction": prediction}
        if not (found := small_copy(photo, side)):
            return shown
        pixels: Image.Image = found[0]
        heat = prediction.heat if prediction and side == THUMBNAIL_SIDE else None
        return {**shown, "url": data_url(pixels), "map": heat and data_url(draw_map(pixels, heat))}

    return picture


def _members(memberships: Iterable[tuple[str, tuple[str, ...]]]) -> dict[str, set[str]]:
    members = defaultdict(set)
    for image, names in memberships:
        for name in names:
            members[name].add(image)
    return members


def _rows(scored: pd.DataFrame, members: Mapping[str, set[str]]) -> list[dict[str, Any]]:
    place = {image: at for at, image in enumerate(scored.index)}
    return group_rows(scored, {name: sorted(images, key=place.__getitem__) for name, images in members.items()})


def _pictured(rows: list[dict[str, Any]], picture: Picture) -> list[dict[str, Any]]:
    return [row | {"ends": [picture(row[end], _TINY) for end in ("easiest", "hardest")]} for row in rows]


def _classes(scored: pd.DataFrame, members: Mapping[str, set[str]], picture: Picture) -> dict[str, Any] | None:
    if not members:
        return None
    rows = sorted(_rows(scored, members), key=lambda row: (-row["mean"], row["name"]))
    largest = {row["name"] for row in sorted(rows, key=lambda row: -row["count"])[:_MOST_CLASSES]}
    sure = [row for row in rows if row["interval"]]
    return {
        "count": len(rows),
        "largest": _pictured([row for row in rows if row["name"] in largest], picture),
        "others": [row for row in rows if row["name"] not in largest],
        "ends": len(sure) > 1 and sure[0]["interval"][0] > sure[-1]["interval"][1] and (sure[0], sure[-1]),
    }


def _splits(scored: pd.DataFrame, picture: Picture) -> list[dict[str, Any]] | None:
    members = _members((image, (name,)) for image, name in scored["split"].items())
    if len(members) < 2:
        return None
    ordered = {
        name or "in no split": members[name] for name in dict.fromkeys((*SET_NAMES, *members)) if name in members
    }
    return _pictured(_rows(scored, ordered), picture)


def _reasons(scored: pd.DataFrame, scores: Scores) -> list[tuple[str, float, float]]:
    """Each reason's share of the hardest third and of the easiest."""
    known = [scores.predictions[image] for image in scored.index[scored["predicted_score"].notna()]]
    if (third := len(known) // 3) < AT_EACH_END:
        return []
    hard, easy = (Counter(name for each in part for name in each.reasons) for part in (known[-third:], known[:third]))
    return [(name, hard[name] / third, easy[name] / third) for name in sorted(hard | easy, key=lambda n: -hard[n])]


def _duplicates(findings: Findings, picture: Picture) -> dict[str, Any] | None:
    if findings.duplicates is None:
        return None
    groups, across = findings.duplicates
    shown = []
    for images in sorted(groups, key=lambda images: (across.keys().isdisjoint(images), -len(images)))[:_MOST_GROUPS]:
        pair = next(([image, across[image]] for image in images if image in across), [])
        first = list(dict.fromkeys([*pair, *images]))[:_MOST_OF_A_GROUP]
        pictures = [picture(image, _SMALL) for image in first]
        shown.append({"pictures": pictures, "crosses": bool(pair), "more": len(images) - len(first)})
    split_of, leaked = findings.photos["split"], leaks(findings.photos)["duplicate_in_other_split"].sort_index()
    return {
        "groups": len(groups),
        "photos": sum(map(len, groups)),
        "shown": shown,
        "leaks": len(leaked),
        "pairs": [(image, split_of[image], twin, split_of[twin]) for image, twin in leaked[:_MOST_NAMED].items()],
    }


def _evenly(images: list[str], most: int) -> list[str]:
    return [images[at * len(images) // most] for at in range(most)] if len(images) > most else images
