"""Locking and saving the row of someone at work."""

import json

from annotation.collecting.leases import LEASE, Lease, lease_from
from annotation.collecting.tally import Tally
from annotation.models import Enrolment, Standing, Study
from howhard.statements import Columns, Pipeline, Statement

_CHANGING = (
    *("standing", "standing_by_hand", "gated", "answers", "right_answers", "flagged_answers", "median_seconds"),
    *("sitting", "present_until", "active_seconds", "last_seen_at", "outcome", "revision"),
)
_PERSON = Columns(Enrolment, "e", ("id", "study", "annotator", "tally", *_CHANGING))
_RULES = (
    *("id", "state", "simulated", "showable_images", "questions_per_person", "practice_questions", "lease_minutes"),
    *("qualifying_questions", "accuracy_threshold", "gate_rule"),
)
_STUDY = Columns(Study, "s", _RULES)
_LOCK = {
    # Also the annotator, who may be in two studies at once and must not be handed one picture by both.
    key: Statement(f"""
        SELECT 1 FROM annotation_enrolment e JOIN annotation_annotator a ON a.id = e.annotator_id WHERE e.{key} = :key
        FOR NO KEY UPDATE
    """)
    for key in ("id", "token")
}
# Apart from the lock, so that it sees the trials of a request that the lock has waited for.
_READ = {
    key: Statement(f"""
        SELECT {_PERSON.sql}, {_STUDY.sql}, {LEASE} FROM annotation_enrolment e
        JOIN annotation_study s ON s.id = e.study_id
        LEFT JOIN annotation_trial t ON t.enrolment_id = e.id AND t.state = 'leased'
        LEFT JOIN annotation_question q ON q.id = t.question_id
        WHERE e.{key} = :key
    """)
    for key in _LOCK
}
_SAVE = Statement(f"""
    UPDATE annotation_enrolment SET {", ".join(f"{name} = :{name}" for name in _CHANGING)}, tally = :tally
    WHERE id = :id
""")


def lock_enrolment(pk: int) -> Enrolment:
    return _lock(Pipeline(), "id", pk)[0]


def lock_by_token(database: Pipeline, token: str) -> tuple[Enrolment, list[Lease]]:
    """With their leases, in the order in which they were handed out."""
    return _lock(database, "token", token)


def save_enrolment(database: Pipeline, enrolment: Enrolment, tally: Tally) -> None:
    """The totals also go into fields of their own, so that pages need not count."""
    totals = tally.judged.answers, tally.judged.right
    enrolment.revision += enrolment.standing == Standing.TRUSTED and totals != (
        enrolment.answers,
        enrolment.right_answers,
    )
    enrolment.answers, enrolment.right_answers = totals
    enrolment.flagged_answers, enrolment.tally = tally.flagged, dict(vars(tally))
    values = {name: getattr(enrolment, name) for name in _CHANGING}
    database.later(_SAVE, id=enrolment.pk, tally=json.dumps(enrolment.tally), **values)


def _lock(database: Pipeline, key: str, value: int | str) -> tuple[Enrolment, list[Lease]]:
    database.follow_indexes()
    database.later(_LOCK[key], key=value)
    if not (rows := database.rows(_READ[key], key=value)):
        raise Enrolment.DoesNotExist
    study_at, lease_at = len(_PERSON.fields), len(_PERSON.fields) + len(_STUDY.fields)
    enrolment = _PERSON.instance(rows[0][:study_at], database)
    enrolment.study = _STUDY.instance(rows[0][study_at:lease_at], database)
    return enrolment, [lease_from(*lease) for lease in sorted(row[lease_at:] for row in rows if row[lease_at])]
