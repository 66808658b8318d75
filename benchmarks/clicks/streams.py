"""A study's click stream, at one and ten times the size: `python -m benchmarks.clicks.streams learning|importing`.

`learning` has 200 concepts learn in one go, and again in the worker's turns. `importing` runs `howhard import_clicks`
while another connection asks for SQLite's write lock. The clicks are emulated and the photos' vectors are random.
"""

import random
import sqlite3
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from benchmarks.clicks import scratch

# isort: split
from django.conf import settings

from analysis.concepts import forgetting, learning, tasks
from analysis.concepts.models import ClickStream, StoredDetector
from analysis.concepts.recording import MAX_BATCH, NewClick, record_clicks
from benchmarks.importing import measure, show
from howhard.database import prepare_database
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from predictor.concepts.embedding import on_grid

CONCEPTS, PHOTOS, WIDTH = 200, 4000, 384
GIVE_UP_AFTER = 3
"""Times the CPU of learning in one go."""


def new_stream(slug: str) -> ClickStream:
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((CONCEPTS, WIDTH))
    vectors = on_grid(centres[np.arange(PHOTOS) % CONCEPTS] + rng.standard_normal((PHOTOS, WIDTH)))
    return scratch.new_stream(slug, vectors)[0]


def emulated(count: int) -> Iterator[tuple[int, str]]:
    """A photo's number and a query, which has one of a thousand other words beside the photo's concept."""
    rng = random.Random(0)
    for _ in range(count):
        yield (photo := rng.randrange(PHOTOS)), f"word{rng.randrange(1000)}x thing{photo % CONCEPTS}x"


def in_turns(stream: ClickStream, limit: float) -> float:
    """CPU seconds."""
    start = time.process_time()
    tasks.nudge(stream)
    while (job := Job.objects.filter(ended_at=None).first()) and time.process_time() - start < limit:
        run_job(str(job.pk))
    Job.objects.all().delete()
    return time.process_time() - start


def learn(count: int) -> None:
    stream = new_stream(f"learning-{count}")
    ids = list(stream.study.images.order_by("pk").values_list("pk", flat=True))
    clicks = [NewClick(str(at), ids[photo], query) for at, (photo, query) in enumerate(emulated(count))]
    for start in range(0, count, MAX_BATCH):
        record_clicks(stream, clicks[start : start + MAX_BATCH])
    for number in range(CONCEPTS):
        stream.concepts.create(name=f"thing{number}x")
    detectors = StoredDetector.objects.filter(concept__stream=stream).order_by("pk").values_list("data", flat=True)
    learning.warm_up()
    began = time.process_time()
    learning.catch_up(stream)
    at_once, expected = time.process_time() - began, list(detectors.all())
    forgetting.forget(stream.concepts.all())
    turns = in_turns(stream, GIVE_UP_AFTER * at_once)
    share = sum(stream.concepts.values_list("offset", flat=True)) / CONCEPTS / count
    print(
        f"{count:,} clicks: {at_once:.1f} s of CPU in one go; in turns, {share:.0%} done after {turns:.1f}", flush=True
    )
    if share == 1:
        print(f"  the same detectors: {list(detectors.all()) == expected}")
        record_clicks(stream, [NewClick("live", ids[0], "thing0x")])
        print(f"  one more click: {in_turns(stream, np.inf):.3f} s of CPU", flush=True)


def import_log(count: int) -> None:
    slug, log = new_stream(f"importing-{count}").study.slug, settings.DATA_DIR / "log.csv"
    rng = random.Random(0)
    with log.open("w") as lines:
        lines.write("image,query,time\n")
        lines.writelines(
            f"p{photo},{query},{1_700_000_000 + rng.randrange(10**7)}\n" for photo, query in emulated(count)
        )
    database = sqlite3.connect(settings.DATABASES["default"]["NAME"], timeout=600, isolation_level=None)
    with ThreadPoolExecutor() as pool, closing(database):
        importing = pool.submit(measure, [sys.executable, "-m", "howhard", "import_clicks", slug, str(log)])
        longest = 0.0
        while not importing.done():
            began = time.perf_counter()
            database.executescript("BEGIN IMMEDIATE; COMMIT")
            longest = max(longest, time.perf_counter() - began)
            time.sleep(0.1)
    show(f"{count:,} clicks", importing.result(), f"another writer waited at most {longest:.2f} s")


if __name__ == "__main__":
    prepare_database()
    run, size = {"learning": (learn, 4000), "importing": (import_log, 100_000)}[sys.argv[1]]
    for each in map(int, sys.argv[2:] or (size, 10 * size)):
        run(each)
