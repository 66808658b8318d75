from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from howhard.backups.command import BackupCommand
from howhard.backups.making import back_up
from howhard.errors import HowhardError
from howhard.progress import terminal_progress


class Command(BackupCommand):
    help = "Write every study, account, photo and model to one zip file. The server may go on running."

    def add_arguments(self, parser: CommandParser) -> None:
        where = "a file, or a folder to put a dated file in (default: this folder)"
        parser.add_argument("place", metavar="PATH", nargs="?", default=".", help=where)
        parser.add_argument("--overwrite", action="store_true", help="replace the file, once the new one is whole")

    def handle(self, *args: Any, place: str, overwrite: bool, **options: Any) -> None:
        if (path := Path(place)).is_dir() or place.endswith("/"):
            path /= f"howhard-{timezone.now():%Y%m%d-%H%M%S}.zip"
        self.check_destination(path)
        if path.exists() and not (overwrite and path.is_file()):
            raise HowhardError(f"{path} exists; choose another name, or replace a file with --overwrite")
        written = path.with_name(f"{path.stem}.new{path.suffix}") if path.exists() else path
        self.check_destination(written)
        try:
            with terminal_progress() as progress:
                manifest = back_up(written, progress)
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
            raise HowhardError(f"{path} was not written: {cause}") from error
        if manifest.missing_files:
            raise HowhardError(
                f"{written} is written, but storage lacked {manifest.gap}; check that HOWHARD_DATA_DIR and "
                "HOWHARD_STORAGE_URL are as the server has them"
            )
        written.replace(path)
        self.stdout.write(f"Wrote {path} ({path.stat().st_size / 1e6:,.1f} MB; {manifest}).")
