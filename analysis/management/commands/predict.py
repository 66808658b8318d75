from typing import Any

from django.core.management.base import CommandParser

from howhard.command import HowhardCommand
from predictor.commands import predicting


class Command(HowhardCommand):
    help = predicting.HELP

    def add_arguments(self, parser: CommandParser) -> None:
        predicting.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        for line in predicting.lines(options, self.warn):
            self.stdout.write(line, ending="")
