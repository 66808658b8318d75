"""Choosing the columns of the image, the time, the order and the class, by their contents as well as their names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import PureWindowsPath

from annotation.datasets.results.layout import Layout
from annotation.datasets.results.sheets import ResultRow
from annotation.datasets.results.values import YES_NO, as_mark, as_number, as_order, images_in, is_photo, one_time
from howhard.files.table_lines import NoSuchColumns

_NOT_THE_TASK = re.compile(
    r"prac|warm.?up|train(ing)?(?![a-z])|instr|welcome|ready|consent|feedback|continue|fixation|goodbye|mask"
    r"|(?<![a-z])(start|begin|end|break|rest|pause)(?![a-z])",
    re.IGNORECASE,
)
_ENDS_OF_A_TIME = tuple("0123456789]s")


def time_candidates(layout: Layout) -> list[str]:
    components = [name for name in layout.header if layout.component_of(name)]
    if own := layout.own("rt"):
        return own + components
    return list(dict.fromkeys(layout.usual("rt") + components)) or layout.usual("any_time")


def choose_image(layout: Layout) -> None:
    layout.choose("image", layout.named("image") or next(iter(layout.own("image")), None) or _find_image(layout))


def choose_time(layout: Layout) -> None:
    def times(name: str) -> list[float | None]:
        return [as_number(one_time(cell, name)) for cell in layout.cells(name)]

    def alike(first: str, second: str) -> bool:
        """But for the unit, and rounding."""
        pairs = list(zip(times(first), times(second), strict=True))
        return any(
            all(a == b if a is None or b is None else abs(a * one - b * other) <= within for a, b in pairs)
            for one, other, within in ((1, 1, 0.001), (1000, 1, 5), (1, 1000, 5))
        ) or all(a == b if a is None or b is None else min(a, b) > 60 and abs(a - b) <= 1 for a, b in pairs)

    def is_scored(name: str) -> bool:
        marks = layout.own("correct", name)[:1] if layout.component_of(name) else []
        return any(any(map(as_mark, layout.values(column))) for column in marks)

    if named := layout.named("rt"):
        layout.choose("rt", named)
        return
    if not (fitting := time_candidates(layout)):
        raise NoSuchColumns(layout.path, "found no rt column; name it with --rt-column")
    if len(fitting) > 1:
        fitting = _preferring(fitting, lambda name: any(times(name)))
        fitting = _preferring(fitting, lambda name: not _NOT_THE_TASK.search(layout.component_of(name)))
        # Every keyboard has a time, those of instructions and ratings too, but the task's is marked right or wrong.
        if any(map(is_scored, fitting)):
            unscored = [name for name in fitting if layout.component_of(name) or name in layout.own("rt")]
            fitting = [name for name in fitting if is_scored(name) or name not in unscored]
            fitting.sort(key=lambda name: not is_scored(name))
    layout.choose("rt", layout.the_one("rt", fitting, alike, "times"))


def choose_order(layout: Layout, person_of: Callable[[ResultRow], str]) -> None:
    """A column that gives two trials of one sitting the same number is no order: it counts within blocks, say."""

    @cache
    def rows_by_sitting() -> list[list[ResultRow]]:
        rows = defaultdict(list)
        for row in layout.rows:
            rows[person_of(row), layout.cell(row, "sitting")].append(row)
        return list(rows.values())

    def sittings(name: str) -> Iterator[list[int | None]]:
        for rows in rows_by_sitting():
            # A row that the file holds twice is one trial.
            trials = dict.fromkeys((row[name], layout.cell(row, "image"), layout.cell(row, "rt")) for row in rows)
            yield [as_order(number) for number, _, _ in trials]

    def fits(name: str) -> bool:
        return all(None not in numbers and len(set(numbers)) == len(numbers) for numbers in sittings(name))

    def ranks(name: str) -> list[list[int]]:
        return [sorted(range(len(numbers)), key=lambda at: numbers[at] or 0) for numbers in sittings(name)]

    named = layout.named("position")
    loops = [name for name in layout.header if name.endswith("thisN") and layout.values(name)]
    candidates = [named] if named else layout.own("position") or layout.usual("position")
    if fitting := [] if named else list(filter(fits, loops))[:1]:
        candidates = fitting
    fitting = list(filter(fits, candidates))
    layout.choose("position", layout.the_one("position", fitting, lambda a, b: ranks(a) == ranks(b), "an order"))
    if candidates and not fitting:
        layout.notes.append(f"{candidates[0]!r} repeats or is no number within a sitting, so the rows give the order.")


def choose_class(layout: Layout) -> None:
    def holds_words(name: str) -> bool:
        return bool(values := layout.values(name)) and not any(
            cell.lower() in YES_NO or as_mark(cell) is not None or as_number(cell) is not None or is_photo(cell)
            for cell in values
        )

    fitting = [name for name in layout.usual("class") if "class" in name.lower() or holds_words(name)]
    layout.choose("class", layout.named("class") or next(iter(fitting), None))


def _find_image(layout: Layout) -> str | None:
    clocks = [layout.named("rt")] if layout.named("rt") else time_candidates(layout)
    timed = [row for row in layout.rows if any(row[name].endswith(_ENDS_OF_A_TIME) for name in clocks)]
    answers = {name for role in ("answer", "expected") for name in layout.own(role) + layout.usual(role)}
    filled, photos = {}, {}
    for name in layout.header:
        cells = {row[name] for row in timed or layout.rows} - {""}
        filled[name], photos[name] = len(cells), sum(map(is_photo, cells))
    by_name = [name for name in layout.usual("image") + layout.usual("stimulus") if filled[name]]
    pictured = [name for name in layout.header if name not in answers and photos[name]]
    pictured = _preferring(pictured, lambda name: not _NOT_THE_TASK.search(name))
    # One picture throughout is a mask or a cue.
    pictured = _preferring(pictured, lambda name: photos[name] > 1)
    pictured = [name for name in by_name if name in pictured] or pictured

    def alike(first: str, second: str) -> bool:
        both = ([images_in(row[name]) for name in (first, second)] for row in timed)
        return all(PureWindowsPath(a[0]).stem == PureWindowsPath(b[0]).stem for a, b in both if a and b)

    if by_name and by_name[0] in layout.usual("image") and by_name[0] not in pictured:
        # Ids with no extension, unless another column tells more images apart.
        if pictured and photos[pictured[0]] > filled[by_name[0]]:
            raise layout.doubt("image", by_name[0], pictured[0], "images")
        return by_name[0]
    if not (pictured or by_name):
        raise NoSuchColumns(layout.path, "found no image column; name it with --image-column")
    return layout.the_one("image", pictured, alike, "images") or by_name[0]


def _preferring(names: list[str], is_better: Callable[[str], bool]) -> list[str]:
    return list(filter(is_better, names)) or names
