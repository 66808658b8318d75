"""The tables as they were at some set of migrations, which need not be this release's."""

from collections.abc import Collection
from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from howhard.database import check_deferred
from howhard.errors import HowhardError

Table = type[Model]
TRANSIENT = {
    "accounts.tokenbucket",
    "accounts.allowance",
    "annotation.prolifictoken",
    "jobs.worker",
    "sessions.session",
}
"""Tables that describe this moment and these machines, or can spend money. Backups leave them out. A database that is
not yet upgraded has its token buckets in `allowance`."""
_SELF_FILLING = {"accounts.setuplink", "auth.permission", "contenttypes.contenttype"}


def applied_migrations() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in MigrationRecorder(connection).applied_migrations())


def tables_at(migrations: Collection[str], holder: str) -> dict[str, Table]:
    """The tables after these migrations, by `app.model`. `holder` names what has them, in case one is unknown here."""
    loader = MigrationLoader(None)
    known = {".".join(key): key for key in loader.graph.nodes}
    if unknown := sorted(set(migrations) - known.keys()):
        raise HowhardError(f"{holder} comes from a newer howhard (it has the migration {unknown[0]}); upgrade howhard")
    state = loader.graph.make_state([known[name] for name in migrations], real_apps=loader.unmigrated_apps)
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.label_lower: model for model in models if model._meta.managed and not model._meta.proxy}


def drop_unused_tables() -> None:
    """Empties a database that was only migrated, as by a first `serve`. Any other is refused."""
    if not (migrations := applied_migrations()):
        return
    tables = tables_at(migrations, "the database")
    every: list[Any] = [*tables.values(), MigrationRecorder.Migration]
    names = [connection.ops.quote_name(table._meta.db_table) for table in every]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")  # or a row could come after we looked
        for label, table in tables.items():
            if label not in TRANSIENT | _SELF_FILLING and table._base_manager.exists():
                raise HowhardError(
                    f"the database {connection.settings_dict['NAME']} already holds data (in {label}), which restore "
                    "never overwrites; set HOWHARD_DATA_DIR to a new folder, or DATABASE_URL to an empty database"
                )
        for name in names:
            cursor.execute(connection.SchemaEditorClass.sql_delete_table % {"table": name})


def migrate_to(migrations: Collection[str]) -> None:
    """Applies these migrations to an empty database."""
    executor = MigrationExecutor(connection, check_deferred)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate([], [(migration, back) for migration, back in plan if str(migration) in migrations])
