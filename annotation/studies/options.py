"""Saving a study's options, and bringing the running study in line with them."""

from collections.abc import Collection

from django.db import transaction

from annotation.collecting.gold import pick_gold
from annotation.collecting.lifecycle import launch_problem
from annotation.collecting.quota import apply_quotas
from annotation.collecting.standing import reassess_each
from annotation.models import Study
from annotation.studies.lookup import lock_study
from howhard.errors import HowhardError

GATE_OPTIONS = {"accuracy_threshold", "qualifying_questions", "gate_rule"}
ADAPTIVE_OPTIONS = {"adaptive", "target_reliability", "answer_budget"}


def save_options(study: Study, changed: Collection[str]) -> None:
    """Writes the `changed` fields alone."""
    with transaction.atomic():
        lock_study(study)
        study.save(update_fields=changed)
        if ADAPTIVE_OPTIONS & set(changed):
            Study.objects.filter(pk=study.pk).update(adaptive_is_over=False)
        study.refresh_from_db()
        if {"qualifying_questions", "questions_per_person"} & set(changed):
            pick_gold(study, may_shrink=True)
        if study.state == Study.State.OPEN and (problem := launch_problem(study)):
            raise HowhardError(f"the study is open, and {problem}")
        apply_quotas(study)
    if GATE_OPTIONS & set(changed):
        reassess_each(study.enrolments.all())
