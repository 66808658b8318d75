"""What the reader of result files is told, and what it gives."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from howhard.files.cells import Row
from howhard.files.spool import Spool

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


class ResponseRecord(NamedTuple):
    path: str
    line: int
    image: str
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

    @property
    def row(self) -> Row:
        return Row(Path(self.path), self.line, {"image": self.image})


class Records:
    """In the files' order. They wait on disk, and are read back one person at a time."""

    def __init__(self) -> None:
        self._spool = Spool()
        self._places: dict[str, array] = defaultdict(lambda: array("I"))
        self.files_by_person: dict[str, set[str]] = defaultdict(set)
        self.simulated = 0

    def append(self, record: ResponseRecord) -> None:
        self._places[record.annotator].append(len(self))
        self.files_by_person[record.annotator].add(record.path)
        self.simulated += record.simulated
        self._spool.append(tuple(record))

    def by_person(self) -> Iterator[list[ResponseRecord]]:
        return ([self[index] for index in places] for places in self._places.values())

    def __getitem__(self, index: int) -> ResponseRecord:
        return ResponseRecord._make(self._spool[index])

    def __iter__(self) -> Iterator[ResponseRecord]:
        return map(ResponseRecord._make, self._spool)

    def __len__(self) -> int:
        return len(self._spool)


@dataclass
class ResponseTable:
    name: str
    records: Records = field(default_factory=Records)
    notes: list[str] = field(default_factory=list)
    """How the files were understood, so that nothing is assumed in silence."""
    warnings: list[str] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)
    """Rows by the reason, which reads on from "3 rows"."""
    further_columns: list[str] = field(default_factory=list)
    personal_columns: list[str] = field(default_factory=list)
    """Not kept, since exports give only pseudonyms."""
