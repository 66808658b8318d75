"""What the reader of result files is told, and what it gives."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from howhard.files.cells import Row

MAX_NAME, MAX_SITTING = 200, 64
UNITS = {"ms": 1, "s": 1000}
NAMEABLE = {
    "annotator": "who answered",
    "image": "the image's id or file name",
    "rt": "the response time",
    "correct": "whether the answer was right; `none` if no column says",
    "true_answer": "whether the true answer was Yes",
    "answer": "the answer given",
    "class": "the class asked about",
    "position": "the trial's number",
    "sitting": "the sitting",
}


@dataclass(frozen=True)
class Hints:
    """What the researcher says where the files leave a doubt."""

    named: Mapping[str, str] = field(default_factory=dict)
    """Headers, by the keys of `NAMEABLE`."""
    unit: str | None = None
    annotator: str | None = None
    by_file: bool = False
    deadline_ms: float | None = None
    only: Sequence[str] = ()
    """Each is COLUMN=VALUE."""
    keep_practice: bool = False
    encoding: str = ""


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
    answer: str
    further: dict[str, str]
    simulated: bool


@dataclass
class ResponseTable:
    name: str
    records: list[ResponseRecord] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """How the files were understood, so that nothing is assumed in silence."""
    warnings: list[str] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """Rows by the reason, which reads on from "3 rows"."""
    further_columns: list[str] = field(default_factory=list)
    personal_columns: list[str] = field(default_factory=list)
    """Not kept, since exports give only pseudonyms."""
