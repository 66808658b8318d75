from typing import Any

from django.apps import AppConfig
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models.signals import post_migrate


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        post_migrate.connect(_after_migrating, sender=self)


def _after_migrating(plan: Any = None, **_: Any) -> None:
    """No migration can read the photos: a restore stores them after its migrations, in the same transaction."""
    if plan is not None:  # `flush` sends this signal too
        transaction.on_commit(_find_stored_copies)


def _find_stored_copies() -> None:
    from annotation.importing.copies import find_copies
    from howhard.progress import terminal_progress

    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):  # or the tables are not yet these models'
        with terminal_progress() as progress:
            find_copies(progress)
