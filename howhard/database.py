"""Getting the database ready for a command."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from howhard.errors import HowhardError
from howhard.locks import exclusive


def prepare_database(upgrade_shared: bool = False) -> None:
    """Migrate the embedded database, or an empty one. A server that others use is upgraded only when asked."""
    with exclusive("migrate"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations and not upgrade_shared:
            raise HowhardError("the database was made by an older howhard; run `howhard migrate` to upgrade it")
        call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def changing_tables() -> Iterator[None]:
    """One transaction. SQLite alters tables only with its checks of keys off, which cannot be done inside one."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def check_deferred(action: str, *_: Any) -> None:
    """Call it as migrations go. PostgreSQL alters no table whose deferred checks are pending in the transaction."""
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()
