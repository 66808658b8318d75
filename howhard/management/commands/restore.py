from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotation.importing.unfinished import clear_up_killed_imports
from howhard.backups.command import BackupCommand
from howhard.backups.restoring import check_backup, restore
from howhard.progress import terminal_progress


class Command(BackupCommand):
    help = "Fill an empty installation from a backup, on any database and any storage. It never overwrites data."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="FILE", type=Path, help="made by `howhard backup`")
        parser.add_argument("--check", action="store_true", help="only check that the backup is undamaged")

    def handle(self, *args: Any, path: Path, check: bool, **options: Any) -> None:
        with terminal_progress() as progress:
            manifest = (check_backup if check else restore)(path, progress)
        if not check:
            clear_up_killed_imports()  # the backup may have been made in the middle of one
        outcome = f"{path} is undamaged:" if check else "Restored"
        self.stdout.write(f"{outcome} the backup of {manifest.made_at}, by howhard {manifest.release} ({manifest}).")
        if manifest.missing_files:
            self.warn(f"When this backup was made, storage lacked {manifest.gap}.")
