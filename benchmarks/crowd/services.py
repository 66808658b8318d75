"""A scratch `howhard serve`, with PostgreSQL and Redis or without. Each can be killed and started again."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.timing.processes import RigError, output_of

HOWHARD = (sys.executable, "-m", "howhard")
ROOT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 600
STARTS = 5


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition: Callable[[], Any], what: str, seconds: float = PATIENCE_SECONDS) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise RigError(f"waited {seconds} s in vain for {what}")
        time.sleep(0.1)
    return result


def children_of(pid: int, matching: str = "") -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(pid), "-f", matching], capture_output=True, text=True, check=False)
    return [int(child) for child in found.stdout.split()]


def kill_outright(pid: int) -> None:
    """With its children, so that none of them can tidy up."""
    for each in [pid, *children_of(pid)]:
        with suppress(ProcessLookupError):
            os.kill(each, signal.SIGKILL)


def postgres_program(name: str) -> str | None:
    """Debian keeps them off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (str(debians[-1]) if debians else None)


class Service:
    def __init__(self, command: Sequence[object], port: int, log: Path, **options: Any) -> None:
        self.command, self.port, self.log, self.options = [str(word) for word in command], port, log, options
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Service":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """As a service manager would: again and again, until it stays up."""
        for _ in range(STARTS):
            if not self.is_running():
                with self.log.open("a") as log:
                    streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                    self.process = subprocess.Popen(self.command, **streams, **self.options)
            wait_for(lambda: self.answers() or not self.is_running(), self.command[0])
            if self.is_running():
                return
            time.sleep(1)
        raise RigError(f"{self.command[0]} did not start:\n{self.log.read_text()[-2000:]}")

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def kill(self) -> None:
        kill_outright(self.process.pid)
        self.process.wait()

    def stop(self) -> None:
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.kill()

    def answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Postgres(Service):
    """With its own defaults, so every commit waits for the disk."""

    def __init__(self, folder: Path, log: Path) -> None:
        folder.mkdir()
        options: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # which PostgreSQL refuses to be
            options["user"] = "postgres"
            shutil.chown(folder, "postgres")
        if not (initdb := postgres_program("initdb")):
            raise RigError("PostgreSQL is not installed")
        output_of([initdb, "-D", folder, "-U", "howhard", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"], **options)
        port = free_port()
        flags = ["-D", folder, "-p", port, "-h", "127.0.0.1", "-k", ""]
        super().__init__([postgres_program("postgres"), *flags], port, log, **options)
        self.url = f"postgresql://howhard@127.0.0.1:{port}/postgres"

    def answers(self) -> bool:
        return subprocess.run([postgres_program("pg_isready"), "-q", "-d", self.url], check=False).returncode == 0


class Redis(Service):
    """It keeps nothing on disk, so a kill loses every message."""

    def __init__(self, folder: Path, log: Path) -> None:
        port = free_port()
        flags = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
        super().__init__(["redis-server", *flags], port, log)
        self.url = f"redis://127.0.0.1:{port}/0"


class Site:
    """`disk` holds all that is stored. The logs are elsewhere, so that they outlive a full disk."""

    def __init__(self, disk: Path, logs: Path) -> None:
        self.disk, self.logs, self.port = disk, logs, free_port()
        self.postgres: Postgres | None = None
        self.redis: Redis | None = None
        self.people: int | None = None
        # The user's own settings could name a real database, broker or bucket.
        own = ("HOWHARD_", "DATABASE_URL", "CELERY_", "AWS_", "DJANGO_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.environment |= {"HOWHARD_DATA_DIR": str(disk / "data"), "PYTHONPATH": str(ROOT)}
        self.environment["DJANGO_SETTINGS_MODULE"] = "howhard.settings"

    def server(self, command: Sequence[object]) -> Service:
        return Service(command, self.port, self.logs / "serve.log", env=self.environment)

    @contextmanager
    def serving(self) -> Iterator[Service]:
        with self.server([*HOWHARD, "serve", "--port", self.port]) as server:
            wait_for(self.is_healthy, "the workers to start")
            yield server

    def health(self) -> dict[str, Any]:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as web:
            web.request("GET", "/healthz")
            return json.load(web.getresponse())

    def is_healthy(self) -> bool:
        health = self.health()
        return health["database"] == health["broker"] == "ok" and all(health["workers"].values())


@contextmanager
def scratch_site(disk: Path, logs: Path, with_servers: bool) -> Iterator[Site]:
    site = Site(disk, logs)
    with ExitStack() as stack:
        if with_servers:
            site.postgres = stack.enter_context(Postgres(disk / "postgres", logs / "postgres.log"))
            site.redis = stack.enter_context(Redis(disk, logs / "redis.log"))
            site.environment |= {"DATABASE_URL": site.postgres.url, "CELERY_BROKER_URL": site.redis.url}
        yield site


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[Path]:
    """A file system of its own, in memory, that can be filled. Mounting it needs root."""
    folder.mkdir()
    output_of(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder])
    try:
        yield folder
    finally:
        output_of(["umount", "--lazy", folder])


@contextmanager
def filled(disk: Path) -> Iterator[None]:
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as stream, suppress(OSError):
        while stream.write(bytes(1 << 20)):
            pass
    try:
        yield
    finally:
        ballast.unlink()
