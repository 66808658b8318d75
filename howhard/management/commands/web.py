from typing import Any

from django.core.management.base import CommandParser

from howhard.command import DatabaseCommand
from howhard.scratch import start_clearing_leftovers
from howhard.serving.supervisor import end_with_supervisor
from howhard.serving.web import WebServer


class Command(DatabaseCommand):
    help = "Run the web server alone. `serve` starts it for you."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", help="HOST:PORT (default: %(default)s)")
        parser.add_argument("--processes", type=int, default=2)

    def handle(self, *args: Any, bind: str, processes: int, **options: Any) -> None:
        end_with_supervisor()
        start_clearing_leftovers()
        WebServer(bind, processes).run()
