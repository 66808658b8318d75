import os
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connections

from annotation.importing.copies import find_copies
from howhard.accounts.first_admin import setup_path
from howhard.command import DatabaseCommand
from howhard.jobs.broker import prepare_embedded_broker
from howhard.jobs.models import Queue
from howhard.progress import terminal_progress
from howhard.serving.supervisor import Child, supervise
from howhard.serving.watchdog import watch_workers
from howhard.serving.web import listen

EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(DatabaseCommand):
    help = "Migrate the database, then run the web server and the workers until Ctrl-C."
    upgrades_shared_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")
        parser.add_argument("--demo", action="store_true", help="add the demo studies if they are not there")

    def handle(self, *args: Any, host: str, port: int, demo: bool, **options: Any) -> None:
        listener = listen(host, port)
        with terminal_progress() as progress:
            find_copies(progress)  # an upgrade may have been stopped half way
        name = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        address = settings.PUBLIC_URL or f"http://{name}:{listener.getsockname()[1]}"
        allowed = "*" if host in EVERY_ADDRESS and not settings.PUBLIC_URL else name
        os.environ["HOWHARD_HOSTS"] = f"{os.environ.get('HOWHARD_HOSTS', '')},{allowed}"

        lines = [f"howhard is running at {address}/"]
        if demo:
            lines.append(f"Annotate the demo:    {address}{self.add_demo()}")
        if path := setup_path():
            lines.append(f"Make the first admin: {address}{path}  (this link works once)")
        self.stdout.write("\n".join([*lines, f"Data is kept in {settings.DATA_DIR}. Ctrl-C stops the server."]))
        self.stdout.flush()
        connections.close_all()
        prepare_embedded_broker()
        web = Child(["web", "--bind", f"fd://{listener.fileno()}"], (listener.fileno(),))
        watch_workers(workers := [Child(["worker", queue]) for queue in Queue.values])
        supervise([web, *workers])

    def add_demo(self) -> str:
        from analysis.demo import create_demo

        return create_demo(announce=self.warn).participant_path
