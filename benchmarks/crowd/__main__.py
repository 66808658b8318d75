import argparse
import os
import signal
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.crowd.services import scratch_site, small_disk

RUNS = {
    "paced": (120, "300 people (100 with --embedded) arrive within a minute, and answer every 3 s"),
    "training": (120, "the same, beside training, scoring and clicks"),
    "stalled": (90, "100 people beside none, 200 and 2,000 connections that have stalled"),
    "flat-out": (60, "answers a second, beside a bare view that inserts one row"),
    "growth": (0, "the cost of a trial at 11,540 and 115,400 images, at the start and in the last hundredth"),
    "whole-study": (3600, "the paper's study to its end, and an audit"),
    "faults": (1800, "a study through kills and a full disk, and an audit; needs root, to mount the disk"),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.crowd", formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("run", choices=RUNS, help="\n".join(f"{name}: {about}" for name, (_, about) in RUNS.items()))
parser.add_argument("--embedded", action="store_true", help="SQLite and the embedded broker, not PostgreSQL and Redis")
parser.add_argument("--seconds", type=float, help="how long to measure, or the most that a study may take")
parser.add_argument("--people", type=int, help="at once, for paced, training and stalled")
parser.add_argument("--logs", type=Path, help="a folder in which to keep the servers' logs")
asked = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped then too
with ExitStack() as stack:
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="howhard-crowd-")))
    folder.chmod(0o755)  # for PostgreSQL's own user
    disk = stack.enter_context(small_disk(folder / "disk", 1000)) if asked.run == "faults" else folder
    (logs := asked.logs or folder).mkdir(parents=True, exist_ok=True)
    site = stack.enter_context(scratch_site(disk, logs, with_servers=not asked.embedded))
    site.people = asked.people
    os.environ.clear()
    os.environ.update(site.environment)
    django.setup()

    from howhard.database import prepare_database

    prepare_database()
    import_module(f"benchmarks.crowd.{asked.run.replace('-', '_')}").measure(site, asked.seconds or RUNS[asked.run][0])
