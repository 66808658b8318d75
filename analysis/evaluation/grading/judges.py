"""The figures and the mistakes of one or two models, which are detectors or classifiers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.evaluation.grading.aligning import Aligned
from analysis.evaluation.grading.truth import Truth
from analysis.stats.average_precision import Curves, best_confidence, credit_of_objects
from analysis.stats.box_matching import BOX, FALSE, MAX_DETECTIONS, match_boxes
from analysis.stats.resampling import Figure, accuracies, image_weights
from howhard.files.text import printable
from howhard.progress import Progress

Figures = dict[int | None, dict[str, Figure]]
"""By class, or None for all together, and then by metric."""


class Mistake(NamedTuple):
    image: int
    badness: float
    """From 0 to 1."""
    details: dict[str, Any]


class Detectors:
    task, metrics = "detection", ("ap", "ap50")

    def __init__(self, truth: Truth, models: list[Aligned], images: np.ndarray, progress: Progress) -> None:
        self.truth = truth
        self.objects = truth.objects[truth.objects["image"].isin(images)].reset_index(drop=True)
        self.counted = self.objects[~self.objects["ignored"]]
        self.matches = [match_boxes(self.objects, self._judgeable(model, images), progress) for model in models]
        self.confidences = [best_confidence(self.objects, matches) for matches in self.matches]
        for model, matches in zip(models, self.matches, strict=True):
            if matches.left_out:
                model.notes.append(
                    f"left out detections past the {MAX_DETECTIONS} most confident of one class in one image, as COCO "
                    f"does: {matches.left_out:,}"
                )
            if silent := sorted(set(self.counted["category"]) - set(matches.detections["category"])):
                names = ", ".join(truth.classes[category] for category in silent[:10])
                model.notes.append(f"it has no detection of {len(silent):,} of the classes, whose AP is so 0: {names}")

    def figures(self, images: np.ndarray, seed: int) -> list[Figures]:
        """Both models meet the same draws, so their difference is paired."""
        images, classes = np.sort(images), len(self.truth.classes)
        result = []
        for matches in self.matches:
            curves = Curves(self.objects, matches, images)
            drawn = np.dstack([curves.average_precisions(each, classes) for each in image_weights(len(images), seed)])
            there = (~np.isnan(drawn)).sum(axis=1)
            means = np.where(there > 0, np.nansum(drawn, axis=1) / np.maximum(there, 1), np.nan)
            rows: dict[int | None, np.ndarray] = {None: means, **{at: drawn[:, at] for at in curves.by_class}}
            result.append(
                {key: dict(zip(self.metrics, map(Figure.of_bootstrap, row), strict=True)) for key, row in rows.items()}
            )
        return result

    def credited(self, model: int) -> pd.DataFrame:
        credit = credit_of_objects(self.objects, self.matches[model])
        return self.counted.assign(credit=credit[self.counted.index], area=self.truth.areas(self.counted))

    def mistakes(self, model: int, images: np.ndarray) -> Iterator[Mistake]:
        """At an overlap of 0.5, among the detections that are confident enough for the best F1."""
        matches = self.matches[model]
        detections = matches.detections.assign(found=matches.found[:, 0])
        accepted = detections[detections["confidence"] >= self.confidences[model]]
        objects = self.counted.assign(is_found=self.counted.index.isin(accepted["found"]))
        kinds = {
            "missed": objects[~objects["is_found"]],
            "false": accepted[accepted["found"] == FALSE],
            "found": objects[objects["is_found"]],
        }
        boxes: dict[int, dict[str, list]] = {image: {kind: [] for kind in kinds} for image in images.tolist()}
        for kind, table in kinds.items():
            for row in table[table["image"].isin(images)].to_dict("records"):
                boxes[row["image"]][kind].append(self._box(row))
        for image, own in boxes.items():
            if wrong := len(own["missed"]) + len(own["false"]):
                yield Mistake(image, wrong / (wrong + 2 * len(own["found"])), own)

    def _box(self, row: dict[str, Any]) -> dict[str, Any]:
        left, top, width, height = (row[side] for side in BOX)
        box = {"class": self.truth.classes[row["category"]], "box": [left, top, left + width, top + height]}
        return box | ({"confidence": row["confidence"]} if "confidence" in row else {})

    def _judgeable(self, model: Aligned, images: np.ndarray) -> pd.DataFrame:
        """LVIS and Open Images say which classes were looked for. A detection of another may well be right."""
        table, truth = model.table[model.table["image"].isin(images)], self.truth
        looked_for = {
            image: {truth.class_named(name) for name in (*record.absent, *(item.category for item in record.objects))}
            for image in images.tolist()
            if (record := truth.records[image]).absent is not None
        }
        if not looked_for:
            return table
        pairs = zip(table["image"], table["category"], strict=True)
        kept = table[np.array([image not in looked_for or kind in looked_for[image] for image, kind in pairs], bool)]
        if count := len(table) - len(kept):
            model.notes.append(f"left out detections of classes that the labels do not rule in or out: {count:,}")
        return kept


class Classifiers:
    """A prediction is right if it is one of the image's labels."""

    task, metrics = "classification", ("accuracy",)

    def __init__(self, truth: Truth, models: list[Aligned], images: np.ndarray, progress: Progress) -> None:
        self.truth = truth
        sure = truth.sure_objects[truth.sure_objects["image"].isin(images)]
        by_size = sure.assign(area=truth.areas(sure)).sort_values("area", ascending=False, kind="stable")
        self.counted = by_size.drop_duplicates(["image", "category"])
        self.chosen = [model.table.set_index("image") for model in models]
        self.confidences = [None] * len(models)
        self.right = np.zeros((len(models), len(truth.records)), bool)
        for right, model in zip(self.right, models, strict=True):
            right[model.table.merge(self.counted, on=["image", "category"])["image"]] = True

    def figures(self, images: np.ndarray, seed: int) -> list[Figures]:
        generator, own = np.random.default_rng(seed), self.counted[self.counted["image"].isin(images)]
        groups = {None: images, **{category: rows.to_numpy() for category, rows in own.groupby("category")["image"]}}
        drawn = {key: accuracies(self.right[:, group], generator) for key, group in groups.items()}
        return [{key: {"accuracy": each[model]} for key, each in drawn.items()} for model in range(len(self.right))]

    def credited(self, model: int) -> pd.DataFrame:
        """Each image stands as its largest object."""
        largest = self.counted.drop_duplicates("image")
        return largest.assign(credit=self.right[model, largest["image"]])

    def mistakes(self, model: int, images: np.ndarray) -> Iterator[Mistake]:
        for row in self.chosen[model].loc[images[~self.right[model, images]]].itertuples():
            predicted = self.truth.classes[row.category] if row.category >= 0 else printable(row.written)
            labels = sorted({item.category for item in self.truth.records[row.Index].objects})
            confidence = None if np.isnan(row.confidence) else row.confidence
            yield Mistake(row.Index, 1, {"labels": labels, "predicted": predicted, "confidence": confidence})


Judge = Detectors | Classifiers
