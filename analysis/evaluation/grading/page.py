"""What the templates of an evaluation show."""

import base64
import json
from collections.abc import Iterator
from typing import Any

from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.grading.wording import METRICS, Data, about_like_for_like, metrics_of, models_of
from analysis.evaluation.html import render, thumbnail
from annotation.datasets.records import ImageRecord, ObjectRecord
from annotation.importing.boxes import upright_boxes
from howhard.files.csv_export import csv_lines

GALLERY = 36
"""Easy misses of each model that get a picture."""
Galleries = list[list[dict[str, Any]]]
_KINDS = ("found", "false", "missed")


def misses_table(data: Data) -> tuple[list[str], list[list[Any]]]:
    """A header and its rows."""
    own = ["missed", "false"] if data["task"] == "detection" else ["labels", "predicted"]

    def cell(value: Any) -> Any:
        if isinstance(value, list):
            return "|".join(item["class"] if isinstance(item, dict) else item for item in value)
        return value

    columns = ["image", "file", "score", *own]
    rows = [
        [*(cell(miss[column]) for column in columns), data["scores"]["origin"], model["model"]]
        for model in models_of(data)
        for miss in model["easy_misses"]
    ]
    return [*columns, "origin", "model"], rows


def galleries_of(data: Data, truth: Truth) -> Galleries:
    place = {record.name: image for image, record in enumerate(truth.records)}
    shown = (model["easy_misses"][:GALLERY] for model in models_of(data))
    return [[_picture(miss, truth, place[miss["image"]]) for miss in misses] for misses in shown]


def as_json(data: Data) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False)


def as_html(data: Data, galleries: Galleries) -> str:
    return render("evaluation/grading/file.html", context_of(data, galleries))


def context_of(data: Data, galleries: Galleries) -> dict[str, Any]:
    metrics, models = metrics_of(data), models_of(data)
    sections = [(model["model"], model) for model in models]
    if "second" in data:
        sections.append(("First minus second", data["difference"]))
    listed = base64.b64encode("".join(csv_lines(*misses_table(data))).encode()).decode()
    return {
        **data,
        "metrics": [METRICS[metric] for metric in metrics],
        "chart": list(_chart(models, metrics[0])),
        "sections": [_section(name, section, metrics) for name, section in sections],
        "models": [
            {**model, "like_for_like": about_like_for_like(model), "gallery": gallery}
            for model, gallery in zip(models, galleries, strict=True)
        ],
        "misses_url": f"data:text/csv;charset=utf-8;base64,{listed}",
    }


def _cell(row: Data | None, metric: str) -> dict[str, Any]:
    row = row or {}
    return {"value": row.get(metric), "interval": row.get(f"{metric}_interval"), "objects": row.get("objects")}


def _chart(models: list[Data], metric: str) -> Iterator[dict[str, Any]]:
    for levels in zip(*(model["levels"] for model in models), strict=True):
        bars = []
        for cell in (_cell(level, metric) for level in levels):
            low, high = cell["interval"] or (0, 0)
            bars.append(cell | {"at": _percent(cell["value"] or 0), "low": _percent(low), "span": _percent(high - low)})
        yield {"name": levels[0]["name"], "bars": bars}


def _section(name: str, section: Data, metrics: list[str]) -> dict[str, Any]:
    groups = [*section["levels"], *[section["overall"]] * (len(section["levels"]) > 1)]
    rows = [*groups, *([{"name": "fall", **section["fall"]}] if section["fall"] else [])]
    by_name = [{row["name"]: row for row in group["classes"]} for group in groups]
    return {
        "name": name,
        "groups": [group["name"] for group in groups],
        "rows": [row | {"cells": [_cell(row, metric) for metric in metrics]} for row in rows],
        "classes": [
            {"name": category, "cells": [_cell(own.get(category), metrics[0]) for own in by_name]}
            for category in by_name[-1]
        ],
    }


def _picture(miss: Data, truth: Truth, image: int) -> dict[str, Any]:
    """With the boxes in percent of the upright photo. Where that is absent, they stand in an empty frame."""
    marks = [box | {"kind": kind} for kind in _KINDS for box in miss.get(kind, ())]
    picture, (width, height) = thumbnail(truth.photos[image]), truth.frames[image]
    frame = (int(width), int(height)) if width > 0 else None
    size = picture.size if picture else frame
    if size is None:
        return miss
    objects = tuple(ObjectRecord("", mark["box"]) for mark in marks)
    record = ImageRecord("", None, objects, frame, boxes_are_shares=frame == (1, 1))
    for mark, box in zip(marks, upright_boxes(record, size, picture.orientation if picture else 1), strict=True):
        left, top, right, bottom = (
            min(max(value / side, 0), 1) for value, side in zip(box or (), size * 2, strict=True)
        )
        sides = {"left": left, "top": top, "width": right - left, "height": bottom - top}
        mark["style"] = "; ".join(f"{side}: {_percent(value)}" for side, value in sides.items())
    shape = f"aspect-ratio: {size[0]} / {size[1]}; width: {_percent(min(size[0] / size[1] * 3 / 4, 1))}"
    return miss | {"url": picture and picture.url, "shape": shape, "marks": marks}


def _percent(share: float) -> str:
    return f"{share:.1%}"
