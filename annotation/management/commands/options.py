import json
from typing import Any

from django.core.management.base import CommandParser

from annotation.studies.lookup import find_study
from annotation.studies.named_options import current_options, set_options
from howhard.command import StudyCommand
from howhard.errors import HowhardError


class Command(StudyCommand):
    help = "Set any of the options of a study's Options page, and print them all as JSON. One mistake, and none is set."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "changes", nargs="*", metavar="NAME=VALUE", help="such as recruiting=prolific; NAME= empties an option"
        )

    def handle(self, *args: Any, study: str, changes: list[str], **options: Any) -> None:
        texts: dict[str, str] = {}
        for change in changes:
            name, equals, text = change.partition("=")
            if not equals:
                raise HowhardError(f"{change!r} is not NAME=VALUE")
            if texts.setdefault(name, text) != text:
                raise HowhardError(f"{name!r} is given twice, with different values")
        if texts:
            set_options(find_study(study), texts)
        # An amount of money has nine digits at most, which a float prints exactly.
        self.stdout.write(json.dumps(current_options(find_study(study)), indent=2, ensure_ascii=False, default=float))
