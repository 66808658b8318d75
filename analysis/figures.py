"""plotly figures, as the JSON that plotly.js draws. static/js/charts.js adds the look that they share."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape
from itertools import pairwise
from typing import Any

import numpy as np

from analysis.stats.properties import PROPERTIES
from annotation.wording import spoken_name

Figure = dict[str, Any]
BLUE, ORANGE, GREY = "#4f5bd5", "#e07b39", "#a3a9b8"
STANDING_COLOURS = {"trusted": BLUE, "provisional": GREY, "excluded": ORANGE}
PROPERTY_LABELS = PROPERTIES | {"combined": "All seven, by nu-SVR"}
_POINTS_IN_A_LINE = 300


def as_text(labels: Iterable[str]) -> list[str]:
    """plotly reads tags in labels, and users' text must stay text."""
    return [escape(label, quote=False) for label in labels]


def figure(traces: list[dict], x_title: str, y_title: str, **layout: Any) -> Figure:
    axes = {
        "xaxis": {"title": {"text": x_title}, **layout.pop("xaxis", {})},
        "yaxis": {"title": {"text": y_title}, **layout.pop("yaxis", {})},
    }
    return {"data": traces, "layout": axes | layout}


def answers_over_time(times: Sequence[datetime], wanted: int) -> Figure:
    kept = np.unique(np.linspace(0, len(times) - 1, _POINTS_IN_A_LINE).astype(int)).tolist()
    line = {
        "x": [times[at].isoformat() for at in kept],
        "y": [at + 1 for at in kept],
        "mode": "lines",
        "fill": "tozeroy",
    }
    return figure([line], "Time (UTC)", "Trusted answers", yaxis={"range": [0, max(wanted, len(times)) * 1.04]})


def coverage(questions_by_answers: list[int]) -> Figure:
    bars = {"type": "bar", "x": list(range(len(questions_by_answers))), "y": questions_by_answers}
    return figure([bars], "Trusted answers so far", "Questions", xaxis={"dtick": 1})


def accuracy_against_pace(rows: list[dict[str, Any]], threshold: float) -> Figure:
    traces = []
    for standing, colour in STANDING_COLOURS.items():
        group = [row for row in rows if row["enrolment"].standing == standing and row["median_seconds"]]
        points = {
            "x": [row["median_seconds"] for row in group],
            "y": [row["enrolment"].accuracy for row in group],
            "text": as_text(row["enrolment"].annotator.pseudonym for row in group),
        }
        traces.append(points | {"name": standing, "mode": "markers", "marker": {"color": colour, "size": 9}})
    gate = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": threshold, "y1": threshold, "line": _dotted()}
    layout = {"showlegend": True, "shapes": [gate], "xaxis": {"rangemode": "tozero"}, "yaxis": {"tickformat": ".0%"}}
    return figure(traces, "Median time (s)", "Accuracy", **layout)


def score_histogram(histogram: dict[str, list[float]]) -> Figure:
    middles = [(low + high) / 2 for low, high in pairwise(histogram["edges"])]
    return figure(
        [{"type": "bar", "x": middles, "y": histogram["counts"]}], "Score (higher is harder)", "Images", bargap=0.06
    )


def agreement_taus(each: dict[str, float]) -> Figure:
    people = sorted(each, key=each.__getitem__)
    bars = {"type": "bar", "x": as_text(people), "y": [each[person] for person in people]}
    return figure([bars], "Annotators", "Kendall's tau", xaxis={"type": "category", "showticklabels": False})


def property_taus(properties: dict[str, dict[str, Any]]) -> Figure:
    taus = {PROPERTY_LABELS[name]: row["tau"] for name, row in properties.items() if row["tau"] is not None}
    colours = [BLUE if tau >= 0 else ORANGE for tau in taus.values()]
    bars = {"type": "bar", "orientation": "h", "marker": {"color": colours}}
    return _rows(bars, list(taus), list(taus.values()), "Kendall's tau")


def class_means(classes: dict[str, dict[str, Any]]) -> Figure:
    dots = {"mode": "markers", "marker": {"size": 10}}
    return _rows(
        dots, [spoken_name(name) for name in classes], [row["score"] for row in classes.values()], "Mean score"
    )


def predicted_against_true(points: list[list]) -> Figure:
    names, true, predicted = zip(*points, strict=True)
    marker = {"size": 6, "opacity": 0.55 if len(points) > 200 else 0.85}
    dots = {"x": true, "y": predicted, "text": as_text(names), "mode": "markers", "marker": marker}
    ends = [max(min(true), min(predicted)), min(max(true), max(predicted))]
    diagonal = {"x": ends, "y": ends, "mode": "lines", "line": _dotted(), "hoverinfo": "skip"}
    return figure([dots, diagonal], "True score", "Predicted score", height=440)


def _rows(trace: dict[str, Any], labels: list[str], values: list[float], x_title: str) -> Figure:
    """One row a label. Rows go by number, so that two labels which read alike do not merge."""
    places = list(range(len(labels)))
    texts = as_text(labels)
    ticks = as_text(label if len(label) <= 30 else f"{label[:29]}…" for label in labels)
    rows = {"tickvals": places, "ticktext": ticks, "range": [len(labels) - 0.4, -0.6], "zeroline": False}
    trace |= {"x": values, "y": places, "hovertext": texts, "hovertemplate": "%{hovertext}: %{x:.3f}<extra></extra>"}
    return figure([trace], x_title, "", yaxis=rows, height=90 + 30 * len(labels))


def _dotted() -> dict[str, Any]:
    return {"color": GREY, "dash": "dot", "width": 1.5}
