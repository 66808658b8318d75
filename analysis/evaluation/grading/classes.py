"""Finding the labels' classes in a model's predictions, which name them or number them in one of several ways."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.outputs.records import NUMBERINGS, Output
from annotation.datasets.tree import Tree
from annotation.datasets.yolo_names import NameFinder, is_names_file
from howhard.errors import HowhardError

_HOW = {
    "ids": "be the labels' own ids",
    "from-0": "count the labels' classes from 0",
    "from-1": "count the labels' classes from 1",
    "coco": "be COCO's ids, from 1 to 90",
}
_SETTLE = "say which with --classes from-0, from-1 or ids, or give the model's classes in order: --classes FILE"
_COCO_IDS = [number for number in range(1, 91) if number not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)]


class ClassMap(NamedTuple):
    found: dict[str, int]
    """The class of each name or number that has one."""
    note: str = ""
    is_inferred: bool = False
    doubt: str = ""
    """The message, unless the labels bear out every class."""


def class_map(output: Output, truth: Truth, asked: str | list[str] = "") -> ClassMap:
    """`asked` is one of `NUMBERINGS`, a file of names, or the names, in a list or with commas between them."""
    written = sorted({*output.classes, *output.declared} - {""})
    if not written:
        if len(truth.classes) > 1:
            raise HowhardError(f"{output.path}: its predictions have no class, and the labels have several")
        return ClassMap({"": 0})
    by_name = {name: found for name in written if (found := truth.class_named(name)) is not None}
    are_numbers = all(name.isdecimal() and len(name) < 19 for name in written)
    if are_numbers and asked:
        return _as_asked(output, truth, written, asked)
    if are_numbers and (output.numbering or len(by_name) < len(written)):
        return _by_number(output, truth, written, by_name)
    if not by_name:
        raise HowhardError(
            f"{output.path}: none of its classes is in the labels: it has {some(written)}, and the labels have "
            f"{some(truth.classes)}; use the labels' names"
        )
    return ClassMap(by_name, is_inferred=are_numbers)


def check_numbers(output: Output, truth: Truth, classes: ClassMap, met: pd.DataFrame) -> None:
    """Refuses a numbering that the labels speak against. `met` pairs what is `written` with the true `category`."""
    if classes.doubt:
        usual = met.groupby("category")["written"].agg(lambda names: names.mode()[0])
        if usual.empty or any(classes.found.get(name) != category for category, name in usual.items()):
            raise HowhardError(classes.doubt)
    if not classes.is_inferred or met.empty:
        return
    table = pd.crosstab(met["written"], met["category"])
    counts = table.to_numpy()
    as_read = table.columns.to_numpy() == np.array([classes.found.get(name, -1) for name in table.index])[:, None]
    rows, columns = linear_sum_assignment(counts + as_read / 2, maximize=True)
    best, moved = counts[rows, columns], ~as_read[rows, columns]
    is_all_wrong = best.sum() >= max(4, 0.7 * counts.sum()) and best.sum() > 3 * counts[as_read].sum()
    are_swapped = (moved & (best >= 5) & (best >= 0.8 * counts[rows].sum(axis=1))).sum() > 1
    if is_all_wrong or are_swapped:
        at = np.argmax(best * moved)
        written, meant = table.index[rows[at]], truth.classes[table.columns[columns[at]]]
        raise HowhardError(
            f"{output.path}: its class {written} would be {truth.classes[classes.found[written]]}, but it stands for "
            f"{meant} in {best[at]:,} of {counts[rows[at]].sum():,} cases, so it seems to number the classes in "
            f"another way; {_SETTLE}"
        )


def some(names: list[str]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5:,} more" * (len(names) > 5)


def _numberings(truth: Truth) -> dict[str, dict[int, int]]:
    places = range(len(truth.classes))
    ways = {"ids": truth.class_of_id, "from-0": dict(enumerate(places)), "from-1": dict(enumerate(places, 1))}
    is_coco = len(places) == len(_COCO_IDS) and truth.classes[0] == "person"
    return ways | ({"coco": dict(zip(_COCO_IDS, places, strict=True))} if is_coco else {})


def _by_number(output: Output, truth: Truth, written: list[str], by_name: dict[str, int]) -> ClassMap:
    numbers = sorted(map(int, written))
    possible = {
        way: {name: classes[int(name)] for name in written}
        for way, classes in _numberings(truth).items()
        if classes.keys() >= set(numbers)
    }
    labels = some([f"{truth.classes[at]} ({number})" for number, at in truth.class_of_id.items()] or truth.classes)
    if not possible:
        if len(by_name) == len(written):
            return ClassMap(by_name, is_inferred=True)
        doubt = (
            f"{output.path}: its class numbers, from {numbers[0]} to {numbers[-1]}, do not fit the labels' "
            f"{len(truth.classes):,} classes: {labels}; if the model knows other classes too, {_SETTLE}"
        )
        if output.numbering != "ids":
            raise HowhardError(doubt)
        # Labels that were cut down to a few of the model's classes keep their ids.
        by_id = {name: truth.class_of_id[int(name)] for name in written if int(name) in truth.class_of_id}
        return ClassMap(by_id, doubt=doubt)
    usual = (output.numbering, *("coco",) * (output.numbering == "from-1"), "ids")
    if not (way := next((way for way in usual if way in possible), "")):
        way = next(iter(possible))
        if any(other != possible[way] for other in possible.values()):
            lacking = next((number for number in numbers if number not in truth.class_of_id), None)
            raise HowhardError(
                f"{output.path}: its classes are unclear. Only the numbers {some(list(map(str, numbers)))} occur, the "
                f"labels have no id {lacking}, and they may count from 0 or from 1 among {labels}; {_SETTLE}"
            )
    is_as_usual = output.is_coco and possible[way] == possible.get("ids")
    return ClassMap(possible[way], "" if is_as_usual else _note(_HOW[way], possible[way], truth), True)


def _as_asked(output: Output, truth: Truth, written: list[str], asked: str | list[str]) -> ClassMap:
    if isinstance(asked, str) and asked in NUMBERINGS:
        classes, how = _numberings(truth)[asked], _HOW[asked]
    else:
        named = {number: truth.class_named(name) for number, name in _names(asked).items()}
        if beyond := [name for name in written if int(name) not in named]:
            raise HowhardError(
                f"{output.path}: it has the class {beyond[0]}, and --classes names {len(named):,}, from 0"
            )
        classes, how = {number: at for number, at in named.items() if at is not None}, "be as --classes names them"
    if not (found := {name: classes[int(name)] for name in written if int(name) in classes}):
        raise HowhardError(
            f"{output.path}: with --classes {asked}, none of its classes is one of {some(truth.classes)}"
        )
    return ClassMap(found, _note(how, found, truth))


def _names(asked: str | list[str]) -> dict[int, str]:
    if not isinstance(asked, str):
        return dict(enumerate(map(str, asked)))
    if "," in asked and not is_names_file(asked) and not asked.endswith(".txt"):
        return dict(enumerate(name.strip() for name in asked.split(",")))
    if not (path := Path(asked).expanduser()).is_file():
        raise HowhardError(f"--classes {asked}: this is not {', '.join(NUMBERINGS)}, a file, or names with commas")
    if not (names := NameFinder(Tree(path.parent, path.parent, [], [], path.name)).nearest("")):
        raise HowhardError(f"{path}: it names no classes; give a data.yaml, or a .txt file with a name on each line")
    return names.by_number


def _note(how: str, found: dict[str, int], truth: Truth) -> str:
    examples = [f"{name} is {truth.classes[found[name]]}" for name in sorted(found, key=int)]
    return f"took its class numbers to {how}: {some(examples)}"
