"""A judge's figures as plain data, which is what `--json` prints."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.evaluation.grading.judges import Figures, Judge
from analysis.stats.like_for_like import like_for_like
from analysis.stats.resampling import Figure, interval_of_difference
from howhard.progress import Progress

_FEWEST_ALIKE = 30


def figures_of(
    judge: Judge, names: list[str], levels: Mapping[str, np.ndarray], scores: Mapping[int, float], progress: Progress
) -> dict[str, Any]:
    """The first model's figures, with `second` and `difference` if there are two. `levels` hold images' numbers."""
    groups = [*levels.items(), ("all", np.concatenate(list(levels.values())))]
    drawn: list[list[Figures]] = []
    for seed, (_, images) in enumerate(groups):
        progress("Working out intervals", seed, len(groups))
        drawn.append(drawn[0] if seed == len(levels) == 1 else judge.figures(images, seed))

    def section(figures: list[Figures], are_shares: bool) -> dict[str, Any]:
        *rows, overall = (
            _row(judge, name, images, scores, own, are_shares)
            for (name, images), own in zip(groups, figures, strict=True)
        )
        fall = _plain(_minus(figures[0], figures[-2])[None])
        for metric in judge.metrics * are_shares:  # so that it is no surer than the two levels are
            if all(ends := [row[f"{metric}_interval"] for row in (rows[0], rows[-1])]):
                fall[f"{metric}_interval"] = interval_of_difference(rows[0][metric], rows[-1][metric], ends)
        return {"levels": rows, "overall": overall, "fall": fall if len(levels) > 1 else None}

    models = [
        {
            "model": name,
            **section([each[model] for each in drawn], are_shares=True),
            "like_for_like": _like_for_like(judge, model, groups[0][1], groups[-2][1]) if len(levels) > 1 else None,
            "confidence": judge.confidences[model],
            "easy_misses": _easy_misses(judge, model, groups[0][1], scores),
        }
        for model, name in enumerate(names)
    ]
    if len(models) == 1:
        return models[0]
    return models[0] | {"second": models[1], "difference": section([_minus(*pair) for pair in drawn], False)}


def _minus(first: Figures, second: Figures) -> Figures:
    both = (key for key in first if key in second)
    return {key: {metric: figure - second[key][metric] for metric, figure in first[key].items()} for key in both}


def _row(
    judge: Judge, name: str, images: np.ndarray, scores: Mapping[int, float], figures: Figures, are_shares: bool
) -> dict[str, Any]:
    objects = judge.counted[judge.counted["image"].isin(images)]
    counts = objects.groupby("category")["image"].agg(["nunique", "size"])
    classes = [
        {"name": judge.truth.classes[at], "images": held, "objects": count, **_plain(figures[at], held * are_shares)}
        for at, held, count in counts.itertuples()
    ]
    own = [scores[image] for image in images]
    return {
        "name": name,
        "images": len(images),
        "objects": len(objects),
        "scores": [min(own), max(own)],
        **_plain(figures[None], objects["image"].nunique() * are_shares),
        "classes": classes,
    }


def _plain(figures: Mapping[str, Figure | None], images: int = 0) -> dict[str, Any]:
    """Each with its interval. `images` is how many the figures rest on, if they run from 0 to 1."""
    plain: dict[str, Any] = {}
    for name, figure in figures.items():
        plain[name] = None if figure is None or math.isnan(figure.value) else figure.value
        plain[f"{name}_interval"] = figure and (figure.interval_of_share(images) if images else figure.interval())
    return plain


def _like_for_like(judge: Judge, model: int, easy: np.ndarray, hard: np.ndarray) -> dict[str, Any] | None:
    objects = judge.credited(model)
    if not all(objects["image"].isin(images).any() for images in (easy, hard)):
        return None
    found = like_for_like(objects, easy, hard, by_class=judge.task == "detection")
    figures = {"fall": found.plain, "remaining": found.remaining, "share": found.share}
    return {
        "equal_in": "size and class" if objects["area"].notna().any() else "class",
        "compared": found.compared,
        **_plain(figures if found.compared >= _FEWEST_ALIKE else dict.fromkeys(figures)),
    }


def _easy_misses(judge: Judge, model: int, easy: np.ndarray, scores: Mapping[int, float]) -> list[dict[str, Any]]:
    """The worst first, and of those the easiest."""
    mistakes = sorted(judge.mistakes(model, easy), key=lambda each: (-each.badness, scores[each.image]))
    return [
        {"image": record.name, "file": record.file_name, "score": scores[image], **details}
        for image, _, details in mistakes
        for record in [judge.truth.records[image]]
    ]
