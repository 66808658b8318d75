"""The questions that a person may be handed: those about a picture that they have never been handed before."""

from typing import NamedTuple

from annotation.collecting.sql import for_update, rows
from annotation.models import Enrolment


class Choice(NamedTuple):
    question: int
    image: int
    expected_answer: bool
    open_slots: int
    asked_about: str
    copy_group: str


# Subqueries and not joins, for which PostgreSQL would read all of the study's images.
_COPY_GROUP = "(SELECT copy_group FROM annotation_image WHERE id = q.image_id)"
_CHOICE = f"""
    SELECT q.id, q.image_id, q.expected_answer, q.open_slots,
        (SELECT name FROM annotation_category WHERE id = q.category_id), {_COPY_GROUP}
    FROM annotation_question q
"""
# The OFFSET keeps it from becoming a join, which would read all of the person's sightings.
_IS_UNSEEN = f"""
    q.study_id = %s AND NOT q.retired
    AND NOT EXISTS (
        SELECT 1 FROM annotation_sighting WHERE annotator_id = %s AND content_hash = {_COPY_GROUP} LIMIT 1 OFFSET 0
    )
"""
_TAKE_SLOT = "UPDATE annotation_question SET open_slots = open_slots - %s, shuffle_key = %s WHERE id = %s"


class Unseen:
    def __init__(self, enrolment: Enrolment) -> None:
        self.study, self.annotator = enrolment.study_id, enrolment.annotator_id

    def take_neediest(self, answer: bool, new_key: float, slots: int) -> Choice | None:
        """Takes so many of its `slots`. A question that another request has locked is passed over."""
        neediest = "q.open_slots > 0 AND q.expected_answer = %s ORDER BY q.open_slots DESC, q.shuffle_key LIMIT 1"
        for choice in self._where(f"{neediest} {for_update('SKIP LOCKED')}", answer):
            rows(_TAKE_SLOT, [slots, new_key, choice.question])
            return choice
        return None

    def has_open(self) -> bool:
        return bool(self._where("q.open_slots > 0 ORDER BY q.expected_answer, q.open_slots DESC LIMIT 1"))

    def gold(self, answer: bool) -> list[Choice]:
        return sorted(self._where("q.gold AND q.expected_answer = %s", answer))

    def ordinary(self, start: str, count: int) -> list[Choice]:
        """From that group of copies on."""
        sql = f"""
            {_CHOICE} JOIN annotation_image i ON i.id = q.image_id
            WHERE {_IS_UNSEEN} AND q.quota > 0 AND i.study_id = %s AND i.copy_group >= %s ORDER BY i.copy_group LIMIT %s
        """
        return sorted(map(Choice._make, rows(sql, [self.study, self.annotator, self.study, start, count])))

    def _where(self, condition: str, *parameters: object) -> list[Choice]:
        found = rows(f"{_CHOICE} WHERE {_IS_UNSEEN} AND {condition}", [self.study, self.annotator, *parameters])
        return list(map(Choice._make, found))
