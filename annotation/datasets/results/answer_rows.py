"""Which rows are answers. Every other row is passed over with its reason."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping

from annotation.datasets.results.columns import time_candidates
from annotation.datasets.results.layout import Layout
from annotation.datasets.results.sheets import ResultRow, header_key
from annotation.datasets.results.tools import HOWHARD, PLAIN
from annotation.datasets.results.values import (
    TIME_OUT_WORDS,
    as_mark,
    as_number,
    as_word,
    images_in,
    is_missing,
    one_time,
    snake_case,
)
from howhard.errors import HowhardError
from howhard.files.table_lines import NoSuchColumns

_PRACTICE = re.compile(r"(?<![a-z])prac|practi[cs]e|warm.?up|^training$", re.IGNORECASE)
_NOT_PRACTICE = re.compile(r"(no[nt]?|post|after)[\W_]?prac", re.IGNORECASE)
_TRAINING_LOOP = re.compile(r"((trials?|loop|block)_)?training")
_JUST_PRACTICE = re.compile(r"(practi[cs]e|warm.?up)[\W_]?(trials?|block|phase|\d+)?", re.IGNORECASE)
_NO_PHASE = re.compile(r"group|class|categ|label|target|resp|answer|prev|next", re.IGNORECASE)

Test = Callable[[ResultRow], bool]


def drop_unwanted(layout: Layout) -> None:
    """What can be told before any column is chosen."""
    wanted = defaultdict(set)
    for condition in layout.hints.only:
        name, is_pair, value = (part.strip() for part in condition.partition("="))
        if not is_pair:
            raise HowhardError(f"--only takes COLUMN=VALUE; got {condition!r}")
        if not (found := layout.find([name])):
            raise NoSuchColumns(layout.path, f"there is no column named {name!r}")
        wanted[found[0]].add(value)
    layout.pass_over(lambda row: any(row[at] not in wanted[at] for at in wanted) and "that --only leaves out")
    left_out = layout.usual("left_out")
    layout.pass_over(lambda row: any(row[at] for at in left_out) and "that the export marks as left out")
    if layout.tool.answers:
        answers, time_outs = _matcher(layout, layout.tool.answers), _matcher(layout, layout.tool.time_outs)
        layout.pass_over(lambda row: not (answers(row) or time_outs(row)) and "of events other than answers")
    if not layout.hints.keep_practice and layout.tool is not HOWHARD:  # whose left_out says it
        is_practice = _practice_test(layout)
        layout.pass_over(lambda row: is_practice(row) and "of practice (--keep-practice takes them)")


def drop_without_image(layout: Layout) -> None:
    is_stimulus = layout.columns["image"] in layout.find(["stimulus"])

    def reason(row: ResultRow) -> str | bool:
        images = images_in(cell := layout.cell(row, "image"))
        is_text = is_stimulus and re.match(r"(html|audio|video|survey)-", row["trial_type"])
        if not images or (is_text and "<img" not in cell.lower()):
            return "with no image"
        return len(images) > 1 and "with several images"

    layout.pass_over(reason)


def drop_other_components(layout: Layout) -> None:
    """A keyboard that had no part in a trial leaves its cells empty, unlike one that waited in vain."""
    rt = layout.columns["rt"]
    layout.pass_over(lambda row: rt not in row.sheet.header and f"of a file with no {rt!r}")
    if not layout.component_of(rt):
        return
    timed = [row for row in layout.rows if not is_missing(row[rt])]
    # One that also has times beside ours, such as a start key, says nothing.
    rivals = [name for name in time_candidates(layout) if all(is_missing(row[name]) for row in timed)]
    marks = [name for name in layout.own("correct")[:1] if layout.values(name)]

    def had_no_part(row: ResultRow) -> bool:
        if marks:
            return is_missing(row[marks[0]])
        return bool(layout.tool.no_time) or any(not is_missing(row[name]) for name in rivals)

    layout.pass_over(lambda row: is_missing(row[rt]) and had_no_part(row) and f"in which {rt!r} had no part")


def time_of(layout: Layout, row: ResultRow) -> str:
    """Empty where the program has a number for "no answer"."""
    cell = one_time(layout.cell(row, "rt"), layout.columns["rt"])
    return "" if layout.tool.no_time and as_number(cell) in layout.tool.no_time else cell


def time_out_test(layout: Layout) -> Test:
    """Whether a row's time is a deadline that passed, and not an answer's."""
    tool = layout.tool
    if tool.time_outs:
        return _matcher(layout, tool.time_outs)
    if tool.no_answer and "answer" in layout.columns and layout.values(layout.columns["answer"]):
        return lambda row: layout.cell(row, "answer") in tool.no_answer
    flags = [name for name in layout.usual("timed_out") if None not in map(as_mark, layout.values(name))]
    worded = _worded_time_outs(layout) if tool is PLAIN else []
    return lambda row: any(row[name] in words for name, words in worded) or any(as_mark(row[name]) for name in flags)


def _worded_time_outs(layout: Layout) -> list[tuple[str, set[str]]]:
    """Columns, each with its cells that mean a time-out."""

    def are_slowest(name: str, words: set[str]) -> bool:
        """The answer "None" may be a choice, too. As a time-out, it is never much quicker than the slowest answer."""
        times: dict[bool, list[float]] = {True: [], False: []}
        for row in layout.rows:
            if time := as_number(time_of(layout, row)):
                times[row[name] in words].append(time)
        least = 0.9 * max(times[False], default=0)
        return bool(times[False]) and all(time > least for time in times[True])

    found = []
    for name in layout.header:
        cells = set(layout.cells(name))
        found.append((name, {cell for cell in cells if as_word(cell) in TIME_OUT_WORDS}))
        if name == layout.columns.get("answer"):
            said = found[-1][1]
            found += [(name, said | {cell}) for cell in cells if is_missing(cell)]
            found.append((name, said | set(filter(is_missing, cells))))
    return [(name, words) for name, words in found if words and are_slowest(name, words)]


def _matcher(layout: Layout, patterns: Mapping[str, str]) -> Test:
    tests = [
        (found[0], re.compile(text, re.IGNORECASE)) for name, text in patterns.items() if (found := layout.find([name]))
    ]
    return lambda row: any(pattern.fullmatch(row[name]) for name, pattern in tests)


def _practice_test(layout: Layout) -> Test:
    def names_practice(text: str) -> bool:
        return bool(_PRACTICE.search(text)) and not _NOT_PRACTICE.search(text)

    phases = {}
    for name in layout.own("phase") + layout.usual("phase"):
        values = set(layout.cells(name))
        # On every row, "Search with practice" is the name of the whole task.
        if len(values) > 1 or any(map(_PRACTICE.fullmatch, values)):
            phases[name] = set(filter(names_practice, values))
    # Under any other header, it takes the bare word, on the lesser part of the rows.
    for name in layout.header:
        if name not in phases and not _NO_PHASE.search(name):
            cells = layout.cells(name)
            words = set(filter(_JUST_PRACTICE.fullmatch, set(cells)))
            if words and 2 * sum(cell in words for cell in cells) < len(cells):
                phases[name] = words
    flags = layout.usual("practice") + layout.find(["PracticeMode"])
    # PsychoPy fills a loop's columns only in that loop's rows.
    counters = {name: snake_case(name) for name in layout.header if header_key(name).endswith(("thisn", "thistrialn"))}
    loops = [name for name, words in counters.items() if names_practice(words) or _TRAINING_LOOP.match(words)]
    return lambda row: (
        any(row[name] in words for name, words in phases.items())
        or any(as_mark(row[name]) or row[name].lower() == "practice" for name in flags)
        or any(not is_missing(row[name]) for name in loops)
    )
