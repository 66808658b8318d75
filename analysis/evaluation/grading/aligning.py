"""A model's predictions in the labels' terms: their images, their classes and their pixels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.evaluation.grading.boxes import read_boxes
from analysis.evaluation.grading.classes import ClassMap, check_numbers, class_map, some
from analysis.evaluation.grading.images import Pairing, both_sides, pairings
from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.records import A_TABLE, Output
from analysis.stats.box_matching import BOX
from howhard.errors import HowhardError

_GOOD_FIT = 0.35


@dataclass
class Aligned:
    path: Path
    table: pd.DataFrame
    """`image`, `category`, `written` and `confidence`. A detector's has `BOX`; a classifier's has a row an image,
    whose category is -1 if the labels lack it."""
    mentioned: set[int]
    fit: float
    """From 0 to 1: roughly how well it agrees with the labels."""
    notes: list[str]

    @property
    def has_boxes(self) -> bool:
        return BOX[0] in self.table


def align(output: Output, truth: Truth, classes: str | list[str] = "", boxes: str = "") -> Aligned:
    if output.boxes and truth.objects[BOX[0]].isna().all():
        raise HowhardError(f"{output.path}: it has boxes, and the labels in {truth.collection.name} have none")
    ways, mapped = pairings(output, truth), class_map(output, truth, classes)
    if len(ways) == 1:
        return _aligned(output, truth, ways[0], mapped, boxes)
    results, failures = [], []
    for way in ways:
        try:
            results.append((_aligned(output, truth, way, mapped, boxes), way))
        except HowhardError as error:
            failures.append(error)
    results.sort(key=lambda pair: -pair[0].fit)
    if failures and not (results and results[0][0].fit >= _GOOD_FIT):
        raise failures[0]
    if not failures and results[0][0].fit <= 1.5 * results[1][0].fit:
        raise HowhardError(
            f"{output.path}: its images, such as {next(iter(output.mentioned))}, may be the labels' ids or the names "
            "of their files, which are other images; write each file's name with its extension"
        )
    best, way = results[0]
    best.notes.append(f"took its image numbers for the labels' {way.way}, which fits the labels best")
    return best


def _aligned(output: Output, truth: Truth, pairing: Pairing, classes: ClassMap, layout: str) -> Aligned:
    table = pd.DataFrame({"written": output.classes, "confidence": np.array(output.confidences)})
    table["image"] = np.array([pairing.found.get(name, -1) for name in output.images])
    table["category"] = np.array([classes.found.get(name, -1) for name in output.classes])
    notes = [classes.note]
    if output.boxes:
        truth.measure(pairing.found.values())
        reading, note = read_boxes(output, truth, table["image"].to_numpy(), layout)
        table[BOX], table["confidence"] = reading.boxes, reading.confidences
        if output.pixels_count_from_one and truth.counts_pixels_from_zero and not reading.are_shares:
            table[BOX] += [-1, -1, 1, 1]
        met = pd.DataFrame({"category": reading.met[:, 0], "written": table["written"].to_numpy()[reading.met[:, 1]]})
        table, fit = table[table["image"] >= 0], reading.fit
        notes.append(note)
    else:
        table = _top_classes(output, truth, table[table["image"] >= 0])
        met = table[["image", "written"]].merge(truth.objects[["image", "category"]].drop_duplicates())
        right = len(table.merge(met, on=["image", "category"]))
        if right and right == met["image"].nunique():
            _refuse_true_classes(output, truth, table)
        fit = right / max(len(table), 1)
    if pairing.unknown:
        lacking = f"{len(pairing.unknown):,} of its {len(output.mentioned):,} images"
        if pairing.by_id and fit < _GOOD_FIT:  # those that are found may be so by chance
            raise HowhardError(
                f"{output.path}: the labels lack {lacking}, and it fits the rest badly: "
                + both_sides(pairing.unknown[0], truth)
            )
        notes.append(f"left out {lacking}, which the labels lack, such as {pairing.unknown[0]}")
    check_numbers(output, truth, classes, met)
    if len(unknown := table.loc[table["category"] < 0, "written"]):
        fate = "left out" if output.boxes else "counted as wrong"
        names = some([name or "(none)" for name in unknown.value_counts().index])
        notes.append(f"{fate} its predictions of classes that the labels lack ({len(unknown):,}): {names}")
    kept = table[table["category"] >= 0] if output.boxes else table
    return Aligned(output.path, kept, set(pairing.found.values()), fit, list(filter(None, notes)))


def _top_classes(output: Output, truth: Truth, table: pd.DataFrame) -> pd.DataFrame:
    """A classifier's most confident class for each image."""
    table = table.drop_duplicates(["image", "written", "confidence"])
    if len(unranked := table[table.duplicated("image", keep=False) & table["confidence"].isna()]):
        raise HowhardError(
            f"{output.path}: it has several classes for {truth.records[unranked['image'].iloc[0]].name}, and no "
            "confidences to choose by; keep one row an image, or add the column confidence"
        )
    twice = table[table.duplicated(["image", "written"])]
    if twice["image"].nunique() > table["image"].nunique() / 10:  # a few may be two classes of one name
        raise HowhardError(
            f"{output.path}: it has {twice['written'].iloc[0]} more than once for "
            f"{truth.records[twice['image'].iloc[0]].name}, as a detector would, and no box that howhard knows by its "
            f"names; write {A_TABLE}, or for a classifier one run"
        )
    return table.sort_values("confidence", ascending=False, kind="stable").drop_duplicates("image")


def _refuse_true_classes(output: Output, truth: Truth, table: pd.DataFrame) -> None:
    """A file often holds the true class beside the model's, and a model that is never wrong may be that column."""
    is_below_chance = output.may_be_true and (table["confidence"] < 1 / len(truth.classes)).any()
    if output.unread or is_below_chance:
        other = some(sorted(output.unread)) if output.unread else "the probabilities"
        raise HowhardError(
            f"{output.path}: its classes equal the labels in every image, so they seem to be the true ones, and the "
            f"model's may be in {other}; put the model's top class under the name prediction"
        )
