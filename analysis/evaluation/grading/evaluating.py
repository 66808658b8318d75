"""From labels, predictions and scores to an evaluation. The command, the function and the page all come here."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from analysis.evaluation.arguments import as_path, path_of
from analysis.evaluation.collection import Collection, PathLike, read_collection
from analysis.evaluation.grading.aligning import Aligned, align
from analysis.evaluation.grading.cautions import about_figures, about_predicted, count_known
from analysis.evaluation.grading.choosing import images_to_judge
from analysis.evaluation.grading.figures import figures_of
from analysis.evaluation.grading.judges import Classifiers, Detectors
from analysis.evaluation.grading.result import Evaluation
from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.grading.wording import summary
from analysis.evaluation.levels import DEFAULT_LEVELS, about_ties, check_levels, equal_levels
from analysis.evaluation.outputs.reading import read_output
from analysis.evaluation.outputs.records import LAYOUTS
from analysis.evaluation.scoring import Scores, predict_scores, read_scores
from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra
from howhard.files.text import decoding, printable
from howhard.progress import Progress, silent
from predictor.model import Model

Scoring = Callable[[Collection], tuple[Scores, list[str]]]
"""Gives the scores of the images that are judged, and warnings about them."""


@naming_missing_extra("this model or device")
def evaluate(
    labels: PathLike,
    predictions: PathLike | Sequence[PathLike],
    second: PathLike | None = None,
    *,
    scores: PathLike | None = None,
    levels: int = DEFAULT_LEVELS,
    classes: PathLike | Sequence[str] | None = None,
    boxes: str | None = None,
    format: str | None = None,
    images: PathLike | None = None,
    encoding: str = "",
    model: PathLike | None = None,
    quality: str = "default",
    device: str = "auto",
    progress: Progress = silent,
) -> Evaluation:
    """How a detector or a classifier does on images that are easy and hard for people, as `howhard evaluate` says it.

    `labels` is a data set, `predictions` the model's file or folder, and `second` another model's, to compare it with.
    `scores` is a table of image and score; without it, `model` or the bundled predictor scores the photos. `classes`
    says what class numbers mean: "ids", "from-0", "from-1", a file of names, or the names in order. `boxes` says what
    a box's numbers are: "xyxy", "xywh", "cxcywh" or "yxyx". Few files need either.

    The result has the DataFrames `levels`, `classes` and `easy_misses`, all figures as `data`, and `save(path)`.
    """
    given: Any = predictions if isinstance(predictions, list | tuple) else [predictions]
    paths = [path_of(path) for path in (*given, second) if path is not None]
    source, table, predictor, photos = path_of(labels), as_path(scores), as_path(model), as_path(images)
    if table and predictor:
        raise HowhardError("give scores or a model that predicts them, not both")
    check_levels(levels)
    if table:
        scoring = from_table(table, encoding, progress)
    else:
        scoring = from_predictor(Model.load(predictor, quality), device, progress)
    numbering = str(classes) if isinstance(classes, str | os.PathLike) else [*(classes or ())]
    collection = read_collection(source, format, photos, encoding, progress, without=paths)
    result = grade(collection, paths, scoring, levels, numbering, boxes or "", encoding, progress)
    return replace(result, inputs=tuple(filter(None, (source, *paths, table, predictor, photos))))


def from_table(path: Path, encoding: str, progress: Progress) -> Scoring:
    def scoring(collection: Collection) -> tuple[Scores, list[str]]:
        scores = read_scores(collection, path, encoding)
        # The file does not name its model, and the bundled one is by far the likeliest.
        known = count_known(collection, scores, Model.load(), progress) if scores.origin == "predicted" else 0
        return scores, list(about_predicted(scores, known, "If these scores are the bundled predictor's, it"))

    return scoring


def from_predictor(model: Model, device: str, progress: Progress) -> Scoring:
    def scoring(collection: Collection) -> tuple[Scores, list[str]]:
        scores = predict_scores(collection, model, device, progress)
        return scores, list(about_predicted(scores, count_known(collection, scores, model, progress)))

    return scoring


def grade(
    collection: Collection,
    paths: list[Path],
    scoring: Scoring,
    levels: int = DEFAULT_LEVELS,
    classes: str | list[str] = "",
    boxes: str = "",
    encoding: str = "",
    progress: Progress = silent,
) -> Evaluation:
    """The predictions are read before any score is predicted, so that a mistake in them shows at once."""
    truth = Truth(collection)
    models = _read_models(truth, paths, classes, boxes, encoding, progress)
    place = {truth.records[image].name: image for image in images_to_judge(truth, models)}
    check_levels(levels, len(place))
    scores, warnings = scoring(replace(collection, photos=[truth.photos[image] for image in place.values()]))
    by_level = {
        name: np.array([place[image] for image in own]) for name, own in equal_levels(scores.values, levels).items()
    }
    score_of = {place[image]: score for image, score in scores.values.items()}
    judge = (Detectors if models[0].has_boxes else Classifiers)(truth, models, np.array(list(score_of)), progress)
    if judge.counted.empty:
        raise HowhardError(f"{collection.name}: the images that have a score hold no object to find")
    warnings += filter(None, [about_ties(scores.values, levels)])
    data = figures_of(judge, _names(paths), by_level, score_of, progress)
    for model in models:
        for note in model.notes:
            collection.note(f"{model.path}: {note}")
    about = {
        "task": judge.task,
        "labels": collection.name,
        "summary": summary(data),
        "scores": {"origin": scores.origin, "about": scores.about},
        "warnings": [printable(line) for line in (*warnings, *about_figures(data, judge, models))],
        "notes": collection.notes,
    }
    return Evaluation(about | data, truth)


def _read_models(
    truth: Truth, paths: list[Path], classes: str | list[str], boxes: str, encoding: str, progress: Progress
) -> list[Aligned]:
    if not 1 <= len(paths) <= 2:
        raise HowhardError(
            f"give the predictions of one model or of two, not of {len(paths)}; for many files, a folder"
        )
    if boxes and boxes not in LAYOUTS:
        raise HowhardError(f"boxes must be one of {', '.join(LAYOUTS)}, not {boxes!r}")
    with decoding(encoding) as notes:
        models = [
            align(read_output(path, truth.is_image, truth.is_class, progress), truth, classes, boxes) for path in paths
        ]
    if models[0].has_boxes != models[-1].has_boxes:
        raise HowhardError(
            f"of {paths[0]} and {paths[1]}, only one has boxes; compare two detectors or two classifiers"
        )
    if not models[0].has_boxes and truth.objects["left"].notna().any():
        notes.append(f"{paths[0]}: it has no boxes, so an image counts as right if its top class is among the labels")
    for note in notes:
        truth.collection.note(note)
    return models


def _names(paths: list[Path]) -> list[str]:
    """As much of each path's end as tells the two apart."""
    parts = [path.absolute().parts for path in paths]
    if len(set(parts)) < len(parts):
        return [printable(f"{paths[0].name} ({number})") for number in (1, 2)]
    length = next(n for n in range(1, max(map(len, parts)) + 1) if len({each[-n:] for each in parts}) == len(parts))
    return [printable("/".join(each[-length:])) for each in parts]
