"""What howhard's commands share."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import OperationalError

from howhard.database import prepare_database
from howhard.errors import HowhardError
from howhard.files.destinations import check_destination
from howhard.jobs.outages import first_line


@contextmanager
def naming_database_failures() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise HowhardError(f"the database failed: {first_line(error)}") from error


class HowhardCommand(BaseCommand):
    """Results go to standard output; progress and warnings to standard error."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        def refuse(message: str) -> NoReturn:
            raise HowhardError(f"{message} (see `howhard {subcommand} --help`)")

        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.error = refuse  # type: ignore[method-assign]
        return parser

    def check_destination(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        """The database and the stored files are every command's input."""
        check_destination(path, [*inputs, *settings.OWN_PATHS])

    def warn(self, message: str) -> None:
        self.stderr.write(message, style_func=self.style.WARNING)


class DatabaseCommand(HowhardCommand):
    upgrades_shared_database = False

    def execute(self, *args: Any, **options: Any) -> str | None:
        with naming_database_failures():
            prepare_database(self.upgrades_shared_database)
            try:
                return super().execute(*args, **options)
            except OSError as error:  # such as a closed pipe
                # A half-read cursor must close now: Django is about to close its connection.
                traceback.clear_frames(error.__traceback__)
                raise


class StudyCommand(DatabaseCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY", help="the study's short name, such as voc")
