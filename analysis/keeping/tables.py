"""The rows that belong to a study. They are found by their keys, so that a later table cannot be forgotten."""

from functools import cache
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import QuerySet

from annotation.models import Enrolment, Study
from howhard.backups.schema import Table

CIRCULAR = Enrolment._meta.get_field("ending")
"""An ending names its enrolment too."""


@cache
def study_tables() -> list[Table]:
    """`Study` first, and every other after those that it refers to."""
    tables = [table for table in apps.get_models(include_auto_created=True) if table in _paths()]
    needs = {
        table: [key.related_model for key in keys_of(table) if key.related_model in tables and key != CIRCULAR]
        for table in tables
    }
    return list(TopologicalSorter(needs).static_order())


def rows_of(study: Study, table: Table) -> QuerySet:
    return table._base_manager.filter(**{_paths()[table]: study.pk})


def keys_of(table: Table) -> list[Any]:
    return [field for field in table._meta.concrete_fields if field.is_relation]


@cache
def _paths() -> dict[Table, str]:
    """For each table whose rows cannot exist without a study, the shortest look-up of its id."""
    paths: dict[Table, str] = {Study: "pk"}
    while nearest := {
        table: f"{key.name}__{paths[key.related_model]}"
        for table in apps.get_models(include_auto_created=True)
        for key in reversed(keys_of(table))
        if table not in paths and not key.null and key.related_model in paths
    }:
        paths |= nearest
    return paths
