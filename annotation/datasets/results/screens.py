"""Trials of several rows, each with the image: the fixation cross, the question, a rating, the feedback."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby

from annotation.datasets.results.answer_rows import Test, time_of
from annotation.datasets.results.layout import Layout
from annotation.datasets.results.sheets import ResultRow
from annotation.datasets.results.tools import GORILLA, JSPSYCH
from annotation.datasets.results.values import as_mark, is_missing, is_photo
from howhard.errors import HowhardError

_NOT_ASKED = "of a screen that took no answer"

Screen = tuple[str, ...]


class Screens:
    def __init__(self, layout: Layout, timed_out: Test, person_of: Callable[[ResultRow], str]) -> None:
        self.layout, self.timed_out, self.person_of = layout, timed_out, person_of
        self.headers = layout.find(layout.tool.screen)
        named = layout.find([layout.hints.named.get("correct", "")])
        self.marks = (named + layout.own("correct") + layout.usual("correct"))[:1]
        self.numbers = layout.own("position") if layout.tool is GORILLA else []
        self.scored = {self._screen(row) for row in layout.rows if self._is_answered(row) and self._mark(row)}

    def keep_the_question(self) -> None:
        self._drop_unasked()
        self._drop_unmarked()
        self._drop_other_questions()
        self._drop_repeats()

    def _drop_unasked(self) -> None:
        layout = self.layout
        answered = list(filter(self._is_answered, layout.rows))
        asking = set(map(self._screen, answered))
        showings = Counter((self.person_of(row), self._image(row)) for row in layout.rows if self._mark(row) is None)
        # A picture that comes again and again and is never answered is a cross or a mask.
        fillers = {image for (_, image), count in showings.items() if count > 2} - set(map(self._image, answered))
        layout.pass_over(lambda row: (self._screen(row) not in asking or self._image(row) in fillers) and _NOT_ASKED)

    def _drop_unmarked(self) -> None:
        """Examples and ratings. Where only right answers are marked, one among those may be wrong, and is refused."""
        if not self.scored:
            return
        doubtful, begun = set(), set()
        if not any(self._mark(row) is False for row in self.layout.rows):
            for rows in self._trials():
                if any(map(self._mark, rows)):
                    begun.add(rows[0].sheet)
                elif rows[0].sheet in begun:
                    doubtful |= set(map(id, rows))

        def is_unmarked(row: ResultRow) -> bool:
            return self._is_answered(row) and self._mark(row) is None and id(row) not in doubtful

        self.layout.pass_over(lambda row: is_unmarked(row) and "not marked right or wrong")

    def _drop_other_questions(self) -> None:
        """Of the screens that a trial is answered on, the task's is the one where answers can be right."""
        others: set[Screen] = set()
        for rows in self._trials():
            if len(screens := list(dict.fromkeys(map(self._screen, rows)))) > 1:
                if len(self.scored.intersection(screens)) != 1:
                    raise self._which(rows)
                others |= set(screens) - self.scored
        self.layout.pass_over(lambda row: self._screen(row) in others and "of a trial's other screens")

    def _drop_repeats(self) -> None:
        reasons: dict[int, str] = {}
        for rows in self._trials():
            first = next(filter(self._is_answered, rows), None)
            if self.layout.tool is GORILLA:  # further attempts, and the time limit of a screen that stays
                reasons |= {id(row): "besides a trial's first answer" for row in rows if row is not (first or rows[0])}
            elif self.layout.tool is JSPSYCH and first:  # the image shown with no keys allowed
                unasked = [row for row in rows if not self._is_answered(row) and self._mark(row) is None]
                reasons |= dict.fromkeys(map(id, unasked), _NOT_ASKED)
        self.layout.pass_over(lambda row: reasons.get(id(row)))

    def _which(self, rows: list[ResultRow]) -> HowhardError:
        first = rows[0]
        second = next(row for row in rows if self._screen(row) != self._screen(first))
        name = next(name for name in (*self.headers, "stimulus") if first[name] != second[name])
        choices = " or ".join(f"'{name}={row[name]}'" for row in (first, second))
        return second.error(f"a trial has answers on two screens; choose with --only {choices}")

    def _trials(self) -> Iterator[list[ResultRow]]:
        def trial(row: ResultRow) -> object:
            return row.sheet, self.person_of(row), self._image(row), [row[name] for name in self.numbers]

        return (list(rows) for _, rows in groupby(self.layout.rows, trial))

    def _screen(self, row: ResultRow) -> Screen:
        """In jsPsych, one plugin may show both the question and the cross, which is a single character."""
        text = row["stimulus"] if self.layout.tool is JSPSYCH and not is_photo(row["stimulus"]) else ""
        is_cross = len(re.sub("<[^<>]*>", "", text).strip()) == 1
        return (*(row[name] for name in self.headers), "+" * is_cross)

    def _image(self, row: ResultRow) -> str:
        return self.layout.cell(row, "image")

    def _is_answered(self, row: ResultRow) -> bool:
        return not (self.timed_out(row) or is_missing(time_of(self.layout, row)))

    def _mark(self, row: ResultRow) -> bool | None:
        return as_mark(row[self.marks[0]]) if self.marks else None
