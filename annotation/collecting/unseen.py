"""The questions that a person may be handed: those about a picture that they have never been handed before."""

import random
from typing import Any, NamedTuple

from annotation.collecting.leases import ASKED, Asked
from annotation.models import Enrolment
from howhard.statements import Pipeline, Statement


class Choice(NamedTuple):
    question: Asked
    copy_group: str
    open_slots: int


def _is_unseen(copy_group: str) -> str:
    """The OFFSET keeps PostgreSQL from making a join of it, which would read all of the person's sightings."""
    return f"""NOT q.retired AND NOT EXISTS (
        SELECT 1 FROM annotation_sighting WHERE annotator_id = :annotator AND content_hash = {copy_group}
        LIMIT 1 OFFSET 0
    )"""


_ITS_GROUP = "(SELECT copy_group FROM annotation_image WHERE id = q.image_id)"
_OPEN = f"FROM annotation_question q WHERE q.study_id = :study AND q.open_slots > 0 AND {_is_unseen(_ITS_GROUP)}"
_BY_IMAGE = f"""
    FROM annotation_image i JOIN annotation_question q ON q.image_id = i.id
    WHERE i.study_id = :study AND {_is_unseen("i.copy_group")}
"""
_CHOICE = f"SELECT {ASKED}, i.copy_group, q.open_slots"

# SQLite knows no alias in RETURNING.
_TAKE = Statement(f"""
    UPDATE annotation_question SET open_slots = open_slots - 1, shuffle_key = :key
    WHERE id = (
        SELECT q.id {_OPEN} AND q.true_answer = :answer ORDER BY q.open_slots DESC, q.shuffle_key LIMIT 1
        FOR NO KEY UPDATE SKIP LOCKED
    )
    RETURNING {f"{ASKED}, {_ITS_GROUP}, q.open_slots".replace("q.", "annotation_question.")}
""")
_ANY_OPEN = Statement(f"SELECT 1 {_OPEN} ORDER BY q.true_answer, q.open_slots DESC LIMIT 1")
_GOLD = Statement(f"{_CHOICE} {_BY_IMAGE} AND i.gold AND q.true_answer = :answer")
_COUNT_GOLD = Statement(f"""
    SELECT (SELECT count(DISTINCT copy_group) FROM annotation_image WHERE study_id = :study AND gold),
        count(DISTINCT i.copy_group)
    {_BY_IMAGE} AND i.gold
""")
_ORDINARY = Statement(f"""
    {_CHOICE} {_BY_IMAGE} AND q.quota > 0 AND i.copy_group >= :start ORDER BY i.copy_group LIMIT :count
""")


class Unseen:
    def __init__(self, database: Pipeline, enrolment: Enrolment) -> None:
        self.database, self.person = database, {"study": enrolment.study_id, "annotator": enrolment.annotator_id}

    def take_neediest(self, answer: bool, new_key: float) -> Choice | None:
        """Takes one of its slots. A question that another request has locked is passed over."""
        rows = self.database.rows(_TAKE, answer=answer, key=new_key, **self.person)
        return _choice(rows[0]) if rows else None

    def has_open(self) -> bool:
        return bool(self.database.rows(_ANY_OPEN, **self.person))

    def any_gold(self, answer: bool, rng: random.Random) -> Choice | None:
        rows = sorted(self.database.rows(_GOLD, answer=answer, **self.person))
        return _choice(rng.choice(rows)) if rows else None

    def count_gold(self) -> tuple[int, int]:
        """All the gold pictures, and the unseen ones."""
        return self.database.rows(_COUNT_GOLD, **self.person)[0]

    def ordinary(self, start: str, count: int) -> list[Choice]:
        """From that group of copies on."""
        return sorted(map(_choice, self.database.rows(_ORDINARY, start=start, count=count, **self.person)))


def _choice(row: tuple[Any, ...]) -> Choice:
    return Choice(Asked(*row[:-2]), *row[-2:])
