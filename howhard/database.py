"""Getting the database ready for a command."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from howhard.errors import HowhardError


def prepare_database(upgrade_shared: bool = False) -> None:
    """Migrate the embedded database, or an empty one. A server that others use is upgraded only when asked."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations and not upgrade_shared:
            raise HowhardError("the database was made by an older howhard; run `howhard migrate` to upgrade it")
        call_command("migrate", verbosity=0, interactive=False)
