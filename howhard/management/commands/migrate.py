from typing import Any

from django.core.management.commands import migrate

from howhard.database import changing_tables, check_deferred


class Command(migrate.Command):
    """All or nothing. Django records some migrations after their commit, and a kill in between could not be resumed."""

    def handle(self, *args: Any, **options: Any) -> None:
        with changing_tables():
            super().handle(*args, **options)

    def migration_progress_callback(self, action: str, *arguments: Any, **options: Any) -> None:
        check_deferred(action)
        super().migration_progress_callback(action, *arguments, **options)
