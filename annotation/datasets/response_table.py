"""Response times collected elsewhere: jsPsych's and PsychoPy's CSV files, or any table with a header."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from howhard.errors import HowhardError
from howhard.files.tables import MISSING, Row, plain_header, read_header, read_table

MS_HEADERS = ("rt_ms", "rt_msec", "response_time_ms", "reaction_time_ms", "time_ms", "latency_ms", "ms")
SECONDS_HEADERS = tuple(
    f"{stem}_{unit}" for stem in ("rt", "response_time", "reaction_time", "time") for unit in ("s", "sec", "seconds")
)
USUAL_HEADERS = {
    "annotator": (
        *("annotator", "annotator_id", "participant", "participant_id", "subject", "subject_id", "subj", "worker"),
        *("worker_id", "prolific_pid", "pid", "observer", "rater", "user", "user_id", "run_id"),
    ),
    "image": (
        *("image", "image_id", "image_name", "image_file", "image_path", "img", "stimulus", "stim", "stim_file"),
        *("picture", "filename", "file", "item"),
    ),
    "rt": (*MS_HEADERS, *SECONDS_HEADERS, "rt", "response_time", "reaction_time", "latency", "time"),
    "at_least_ms": ("at_least_ms",),
    "impossibly_long": ("impossibly_long",),
    "correct": ("correct", "is_correct", "corr", "accuracy", "acc"),
    "true_answer": ("true_answer", "target_present", "present"),
    "position": ("position", "trial", "trial_index", "trial_number"),
    "sitting": ("sitting", "session"),
    "class": ("class", "target_class"),
    "trial_type": ("trial_type",),
    "left_out": ("left_out",),
    "simulated": ("simulated",),
}
# Other tasks have these columns too, so they give the true answer only where they hold nothing but Yes and No.
EXPECTED_HEADERS = ("correct_answer", "correct_response", "corr_ans", "target")
ANSWER_HEADERS = ("answer", "response")
YES_NO = {"yes": True, "y": True, "present": True, "no": False, "n": False, "absent": False}
MAX_NAME, MAX_SITTING = 200, 64
UNITS = {"ms": 1, "s": 1000}
PLAUSIBLE_MEDIAN_MS = (50, 60_000)
LATE_BY = 1.1  # a program notices its deadline a frame or two late


@dataclass(frozen=True)
class ResponseRecord:
    row: Row
    annotator: str
    rt_ms: float | None
    at_least_ms: float | None
    impossibly_long: bool
    correct: bool
    true_answer: bool | None
    position: int | None
    sitting: str
    asked_about: str


@dataclass
class ResponseTable:
    records: list[ResponseRecord] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """How the file was understood, so that nothing is assumed in silence."""


def read_responses(
    path: Path,
    named: Mapping[str, str],
    unit: str | None = None,
    annotator: str | None = None,
    deadline_ms: float | None = None,
) -> ResponseTable:
    """`named` gives the headers of columns that have unusual ones. `annotator` names the person of a file of one.

    `deadline_ms` says that an empty time is a time-out, and after how long.
    """
    if deadline_ms is not None and not PLAUSIBLE_MEDIAN_MS[0] <= deadline_ms < math.inf:
        raise HowhardError(f"--deadline-ms is in milliseconds, {PLAUSIBLE_MEDIAN_MS[0]} or more; got {deadline_ms:g}")
    header = read_header(path, [named["image"]] if "image" in named else USUAL_HEADERS["image"])
    headers = _choose_headers(path, header, named, needs_annotator=annotator is None)
    clues = _clues_to_the_true_answer(header, headers)
    columns = {column: [name] for column, name in headers.items()} | {name: [name] for name in clues}
    rows = read_table(path, columns, numeric=["rt", "at_least_ms"])
    passed_over = Counter(filter(None, map(_reason_to_pass_over, rows)))
    rows = [row for row in rows if not _reason_to_pass_over(row)]
    in_cells = unit or _unit_named_by(headers["rt"])
    times = [time for row in rows if (time := row.number("rt", in_cells)) is not None]
    if not times:
        raise HowhardError(f"{path}: no row has both an image and a time")
    unit, because = _find_unit(path, headers["rt"], header, unit, median(times))

    table = ResponseTable([_record(row, unit, annotator, deadline_ms) for row in rows])
    if clue := next((name for name in clues if _holds_yes_and_no(rows, name)), None):
        table.records = [_with_true_answer(record, clue, is_given=clues[clue]) for record in table.records]
        headers["true_answer"] = clue
    used = ", ".join(f"{column} from {name!r}" for column, name in headers.items())
    table.notes = [f"Columns: {used}.", f"Times are in {'milliseconds' if unit == 'ms' else 'seconds'}, {because}."]
    table.notes += [f"Passed over {count:,} row{'s' * (count != 1)} {reason}." for reason, count in passed_over.items()]
    spellings = defaultdict(list)
    for person in dict.fromkeys(record.annotator for record in table.records):
        spellings[unicodedata.normalize("NFKC", person).casefold().rstrip(".")].append(person)
    if alike := next((names for names in spellings.values() if len(names) > 1), None):
        table.notes.append(f"{alike[0]!r} and {alike[1]!r} count as two people; spell them alike if they are one.")
    if "correct" not in headers:
        table.notes.append(
            "No column says which answers were right, so all count as right; --correct-column names one."
        )
    return table


def _choose_headers(path: Path, header: list[str], named: Mapping[str, str], needs_annotator: bool) -> dict[str, str]:
    by_plain = {plain_header(cell): cell for cell in header}
    if absent := [name for name in named.values() if plain_header(name) not in by_plain]:
        raise HowhardError(f"{path}: there is no column named {absent[0]!r}")
    chosen = {
        column: next((by_plain[name] for name in map(plain_header, usual) if name in by_plain), "")
        for column, usual in USUAL_HEADERS.items()
    } | dict(named)
    # PsychoPy writes NAME.rt for every keyboard, those of instruction screens too, and NAME.corr for the one it scores.
    keyboards = [cell.removesuffix(".rt") for cell in header if cell.endswith(".rt")]
    scored = [name for name in keyboards if f"{name}.corr" in header] or keyboards
    if scored and "rt" not in named and plain_header(chosen["rt"]) in ("", "time"):
        if len(scored) > 1:
            raise HowhardError(f"{path}: {scored[0]}.rt and {scored[1]}.rt both hold times; choose with --rt-column")
        chosen["rt"] = f"{scored[0]}.rt"
    if (its_marks := chosen["rt"].removesuffix(".rt") + ".corr") in header and "correct" not in named:
        chosen["correct"] = its_marks
    if not needs_annotator:
        del chosen["annotator"]
    for column in ("annotator", "rt"):
        if chosen.get(column) == "":
            also = ", or the person of the whole file with --annotator" if column == "annotator" else ""
            raise HowhardError(f"{path}: found no {column} column; name it with --{column}-column{also}")
    return {column: name for column, name in chosen.items() if name}


def _clues_to_the_true_answer(header: list[str], headers: dict[str, str]) -> dict[str, bool]:
    """Columns that may hold it, and those that may hold the answer given (True), which with right or wrong tells it."""
    if "true_answer" in headers:
        return {}
    given = (*ANSWER_HEADERS, headers["rt"].removesuffix(".rt") + ".keys") if "correct" in headers else ()
    plain = list(map(plain_header, header))
    return {
        header[plain.index(plain_header(name))]: name in given
        for name in (*EXPECTED_HEADERS, *given)
        if plain.count(plain_header(name)) == 1
    }


def _holds_yes_and_no(rows: list[Row], column: str) -> bool:
    return {YES_NO.get(cell) for cell in {row.cells[column].lower() for row in rows} - MISSING} == {True, False}


def _with_true_answer(record: ResponseRecord, column: str, is_given: bool) -> ResponseRecord:
    said = YES_NO.get(record.row.cells[column].lower())
    return record if said is None else replace(record, true_answer=said == record.correct if is_given else said)


def _unit_named_by(rt_header: str) -> str:
    named = (("ms", MS_HEADERS), ("s", SECONDS_HEADERS))
    return next((unit for unit, headers in named if plain_header(rt_header) in map(plain_header, headers)), "")


def _find_unit(path: Path, rt_header: str, header: list[str], given: str | None, middle: float) -> tuple[str, str]:
    stated = None
    if named := _unit_named_by(rt_header):
        stated = named, "as the header says"
    elif rt_header.endswith(".rt"):
        stated = "s", "as PsychoPy writes them"
    elif rt_header == "rt" and {"trial_type", "time_elapsed"} <= set(header):
        stated = "ms", "as jsPsych writes them"
    if given:
        if not _is_plausible(middle, given):
            raise HowhardError(
                f"{path}: with --unit {given}, the median of {rt_header!r} is {middle:g} {given}. "
                f"It must be from {PLAUSIBLE_MEDIAN_MS[0]} ms to {PLAUSIBLE_MEDIAN_MS[1] // 1000} s; check the unit"
            )
        return given, "as --unit says"
    if stated is None:
        raise HowhardError(
            f"{path}: is {rt_header!r} in seconds or milliseconds? Its median is {middle:g}. "
            "Say which with --unit s or --unit ms"
        )
    if not _is_plausible(middle, stated[0]):
        raise HowhardError(
            f"{path}: {rt_header!r} should be in {stated[0]}, but its median is {middle:g}; say which with --unit"
        )
    return stated


def _is_plausible(middle: float, unit: str) -> bool:
    return PLAUSIBLE_MEDIAN_MS[0] <= middle * UNITS[unit] <= PLAUSIBLE_MEDIAN_MS[1]


def _reason_to_pass_over(row: Row) -> str | None:
    image = row.cells["image"]
    if not image or image.startswith("<") or re.match(r"(html|audio|video|survey)-", row.cells.get("trial_type", "")):
        return "with no image"
    if row.cells.get("left_out"):
        return "that the export marks as left out"
    return None


def _record(row: Row, unit: str, annotator: str | None, deadline_ms: float | None) -> ResponseRecord:
    person, time = annotator or row.cells["annotator"], row.number("rt", unit)
    if person.lower() in MISSING or len(person) > MAX_NAME:
        raise row.error(f"the annotator is empty, or longer than {MAX_NAME} characters")
    if time is not None and time <= 0:
        raise row.error(f"the time {row.cells['rt']} is not above 0; leave the cell empty where there was no answer")
    if unit == "ms" and re.fullmatch(r"[1-9][.,]\d{3}\s*(ms)?", row.cells["rt"]):
        raise row.error(f"{row.cells['rt']} ms looks like a thousands separator, or like seconds; write it without one")
    if "simulated" in row.cells and row.flag("simulated"):
        raise row.error("this answer is simulated, and simulated answers never mix with people's")
    correct = row.flag("correct") if "correct" in row.cells else True
    if correct is None and time is not None:
        raise row.error("there is a time, but the cell that says whether the answer was right is empty")
    position = row.cells.get("position", "").removesuffix(".0")
    rt_ms = None if time is None else round(time * UNITS[unit], 6)
    return ResponseRecord(
        row=row,
        annotator=person,
        rt_ms=rt_ms,
        at_least_ms=_bound(row, rt_ms, deadline_ms),
        impossibly_long="impossibly_long" in row.cells and bool(row.flag("impossibly_long")),
        correct=bool(correct),
        true_answer=_true_answer(row) if "true_answer" in row.cells else None,
        position=int(position) if position.isdecimal() and len(position) < 9 else None,
        sitting=row.cells.get("sitting", "")[:MAX_SITTING],
        asked_about=row.cells.get("class", "")[:MAX_NAME],
    )


def _true_answer(row: Row) -> bool | None:
    word = row.cells["true_answer"].lower()
    return YES_NO[word] if word in YES_NO else row.flag("true_answer")


def _bound(row: Row, rt_ms: float | None, deadline_ms: float | None) -> float | None:
    bound = row.number("at_least_ms", "ms") if "at_least_ms" in row.cells else None
    if bound is not None:
        if rt_ms is not None:
            raise row.error("there is both a time and at_least_ms; a time-out has only at_least_ms")
        if bound < PLAUSIBLE_MEDIAN_MS[0]:
            raise row.error(
                f"at_least_ms is {row.cells['at_least_ms']}, too short for a deadline; "
                "write milliseconds, with no thousands separator"
            )
        return bound
    if rt_ms is not None:
        if deadline_ms and rt_ms > LATE_BY * deadline_ms:
            raise row.error(f"the time of {rt_ms:g} ms is over --deadline-ms {deadline_ms:g}; check the deadline")
        return None
    # Where it was right to press nothing, the person did not run out of time.
    return None if "correct" in row.cells and row.flag("correct") else deadline_ms
