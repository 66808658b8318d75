"""Which answers were right, and what the true answers were."""

import re
from collections import defaultdict
from collections.abc import Callable

from annotation.datasets.results.answer_rows import time_of
from annotation.datasets.results.layout import Layout
from annotation.datasets.results.sheets import ResultRow
from annotation.datasets.results.values import (
    MARK_WORDS,
    TIME_OUT_WORDS,
    YES_NO,
    as_mark,
    as_word,
    is_missing,
    snake_case,
    unquoted,
)
from howhard.files.text import UnreadableFile

_RIGHT = re.compile(r"(?<![a-z])(corr|acc|(is)?right|hit|ok|success|score|richtig|korrekt|juste|goed)|correct")
_WRONG = re.compile(r"incorr|err(?![a-z])|error|wrong|mistake|fehler|falsch")
_NOT_A_MARK = re.compile(r"(corr|right)\w*?.?(ans|resp|key|button|side|option|choice)|prev|last|hand|access|accept")
_VERDICT = re.compile(r"(?<![a-z])(status|outcome|result|feedback)$")
_ALL_WRONG = 10  # of so many answers, someone gets one right
_MOST_CODES = 3
_DESIGNED = 20  # so many rows that are half 1 and half 0 are a condition

Marker = Callable[[ResultRow], bool | None]


def choose_answers(layout: Layout) -> None:
    for role in ("answer", "true_answer"):
        found = [name for name in layout.own(role) + layout.usual(role) if layout.values(name)]
        layout.choose(role, layout.named(role) or next(iter(found), None))


def choose_marks(layout: Layout, person_of: Callable[[ResultRow], str]) -> Marker | None:
    """None where nothing says which answers were right."""
    if layout.hints.named.get("correct", "").lower() == "none":
        return None
    if column := layout.named("correct") or _by_usual_name(layout):
        return _reading(layout, column)
    if compared := _comparing(layout):
        return compared
    explained = {
        *layout.columns.values(),
        *(n for role in ("expected", "practice", "position", "timed_out") for n in layout.usual(role)),
    }
    unexplained = [name for name in layout.header if name not in explained and not layout.is_bookkeeping(name)]
    binary = [name for name in unexplained if _holds_marks(layout, name)]
    if column := layout.the_one(
        "correct", [n for n in binary if _tells(layout, n)], _agreeing(layout), "right and wrong"
    ):
        return _reading(layout, column)
    for name in binary:
        _ask_about(layout, name, person_of)
    for name in unexplained:
        if name not in binary:
            _refuse_other_codes(layout, name, person_of)
    return None


def choose_truth(layout: Layout, is_marked: bool) -> Callable[[ResultRow, bool], bool | None]:
    """Takes a row and whether it was right. Other tasks have these columns too, so they must hold only Yes and No."""
    if column := layout.columns.get("true_answer"):
        return lambda row, _: _stated_truth(row, column)
    given = [layout.columns["answer"]] if is_marked and "answer" in layout.columns else []
    for name in (*layout.own("expected"), *layout.usual("expected"), *given):
        if {_yes_or_no(cell) for cell in layout.values(name)} == {True, False}:
            layout.choose("true_answer", name)

            def truth(row: ResultRow, correct: bool, name: str = name) -> bool | None:
                said = _yes_or_no(row[name])
                return said == correct if said is not None and name in given else said

            return truth
    return lambda row, _: None


def _by_usual_name(layout: Layout) -> str | None:
    own = [name for name in layout.own("correct") if layout.values(name)][:1]
    filled = own or [name for name in layout.usual("correct") if layout.values(name)]
    fitting = [name for name in filled if _holds_marks(layout, name)]
    if fitting and len(layout.rows) >= _ALL_WRONG and not any(map(as_mark, layout.values(fitting[0]))):
        layout.warnings.append(f"{layout.path}: {fitting[0]!r} marks no answer as right, as when a task has no key")
        if layout.tool.name:
            return None
    # One that holds something else is refused by its line.
    return layout.the_one("correct", fitting, _agreeing(layout), "right and wrong") or next(iter(filled), None)


def _reading(layout: Layout, column: str) -> Marker:
    layout.choose("correct", column)
    if is_inverse := _is_inverse(layout, column):
        layout.notes.append(f"In {column!r}, 1 is taken for a wrong answer.")

    def mark(row: ResultRow) -> bool | None:
        if (found := as_mark(cell := row[column])) is None and not is_missing(cell) and _has_time(layout, row):
            raise row.error(f"{column} is {cell!r}, not 1 or 0")
        return None if found is None else found != is_inverse

    return mark


def _comparing(layout: Layout) -> Marker | None:
    """The answer given against the one expected, where the two are in the same terms."""

    def term(cell: str) -> object:
        word = unquoted(cell).lower()
        return YES_NO.get(word, {"1": True, "true": True, "0": False, "false": False}.get(word, word))

    if not (answer := layout.columns.get("answer")):
        return None
    stated = [layout.columns["true_answer"]] if "true_answer" in layout.columns else []
    given = set(map(term, layout.values(answer)))
    for name in (*layout.own("expected"), *layout.usual("expected"), *stated):
        expected = set(map(term, layout.values(name)))
        # Buttons numbered 0 and 1 need not mean No and Yes.
        is_numbered = name in stated and any(map(str.isdecimal, layout.values(answer)))
        if name != answer and expected and (given <= expected or expected <= given) and not is_numbered:
            layout.notes.append(f"An answer counts as right where {answer!r} equals {name!r}.")
            return lambda row: None if is_missing(row[name]) else term(row[answer]) == term(row[name])
    return None


def _holds_marks(layout: Layout, name: str) -> bool:
    return bool(values := _said(layout, name)) and None not in map(as_mark, values)


def _has_time(layout: Layout, row: ResultRow) -> bool:
    return not is_missing(time_of(layout, row))


def _said(layout: Layout, name: str) -> set[str]:
    """Without the code, such as -1 or 99, that stands where no answer came."""
    values = layout.values(name)
    marks = {cell for cell in values if as_mark(cell) is not None}
    if len(values - marks) > _MOST_CODES:
        return values
    others = values - marks
    return marks | {row[name] for row in layout.rows if row[name] in others and _has_time(layout, row)}


def _in_words(layout: Layout, name: str) -> bool:
    return all(as_word(cell) in MARK_WORDS for cell in _said(layout, name))


def _is_inverse(layout: Layout, name: str) -> bool:
    return bool(_WRONG.search(name.lower())) and not _in_words(layout, name)


def _tells(layout: Layout, name: str) -> bool:
    """By its words, or by its header."""
    if _in_words(layout, name):
        words = set(map(as_word, _said(layout, name))).difference(TIME_OUT_WORDS)
        if words <= {"pass", "fail", "success", "failure"}:  # as an attention check may, too
            return bool(words) and bool(_VERDICT.search(snake_case(name)) or _is_named_for_marks(name))
        return words != {"right"}  # which may be a side
    return _is_named_for_marks(name)


def _is_named_for_marks(name: str) -> bool:
    header = snake_case(name)
    return bool(_RIGHT.search(header) or _WRONG.search(header)) and not _NOT_A_MARK.search(header)


def _agreeing(layout: Layout) -> Callable[[str, str], bool]:
    def agree(first: str, second: str) -> bool:
        are_opposed = _is_inverse(layout, first) != _is_inverse(layout, second)
        pairs = zip(map(as_mark, layout.cells(first)), map(as_mark, layout.cells(second)), strict=True)
        return all((a != b) == are_opposed for a, b in pairs if None not in (a, b))

    return agree


def _ask_about(layout: Layout, name: str, person_of: Callable[[ResultRow], str]) -> None:
    by_person = defaultdict(set)
    for row in layout.rows:
        by_person[person_of(row)].add(as_mark(row[name]))
    if not any(marks >= {True, False} for marks in by_person.values()):
        return  # it describes the person
    marks = list(map(as_mark, layout.cells(name)))
    remedy = f"give --correct-column '{name}' if it says which answers were right"
    if marks.count(True) != marks.count(False) or not (len(marks) >= _DESIGNED or layout.hints.named):
        raise UnreadableFile(layout.path, f"{name!r} may hold right and wrong; {remedy}, or else --correct-column none")
    layout.warnings.append(f"{layout.path}: {name!r} is taken for a condition; {remedy}")


def _refuse_other_codes(layout: Layout, name: str, person_of: Callable[[ResultRow], str]) -> None:
    """Right and wrong as 1 and 2, in another language, or beside a third word."""
    said = _said(layout, name)
    words = set(map(as_word, said))
    is_worded = bool(words & {"correct", "hit"}) and any(MARK_WORDS.get(word) is False for word in words)
    is_named = _is_named_for_marks(name) or _VERDICT.search(snake_case(name))
    if not (is_worded or (is_named and len(said) == 2 < len(layout.rows))):
        return
    seen = {(person_of(row), row[name]) for row in layout.rows if row[name] in said}
    if len(seen) > len(dict(seen)):  # or else it describes the person
        raise UnreadableFile(
            layout.path,
            f"{name!r} may hold right and wrong, as {', '.join(map(repr, sorted(said)[:4]))}; write them as 1 and 0 "
            "under the header correct, or else give --correct-column none",
        )


def _yes_or_no(cell: str) -> bool | None:
    return YES_NO.get(unquoted(cell).lower())


def _stated_truth(row: ResultRow, column: str) -> bool | None:
    said = _yes_or_no(row[column])
    return row.flag(column) if said is None else said
