"""The most answers a second, beside a bare view on the same server, in alternating rounds."""

import asyncio
import sys
import time
from statistics import median

from benchmarks.crowd.client import Client, Traffic
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Site
from benchmarks.crowd.study import PAPERS_IMAGES, open_study

CLIENTS = 32
ROUNDS = 5
WARM_UP_SECONDS = 2


def measure(site: Site, seconds: float) -> None:
    """Each request stores one answer and leases one trial. Enrolment, practice and the gate are in the time."""
    crowd = Crowd(site.port, open_study("flat-out", PAPERS_IMAGES), loads_pictures=False)
    with site.server([sys.executable, "-m", "benchmarks.crowd.bare", "--bind", f"127.0.0.1:{site.port}"]):
        ratios = asyncio.run(_ratios(crowd, seconds / ROUNDS))
    errors = dict(crowd.traffic.errors) or "none"
    print(f"median ratio {median(ratios):.2f}; {len(crowd.visits)} simulated people; errors: {errors}")


async def _ratios(crowd: Crowd, seconds: float) -> list[float]:
    await _bare_rate(crowd.port, WARM_UP_SECONDS)
    working, ratios = asyncio.create_task(crowd.run(CLIENTS)), []
    await asyncio.sleep(WARM_UP_SECONDS)
    for _ in range(ROUNDS):
        answers = await _answer_rate(crowd, seconds * 2 / 3)
        async with crowd.turn:
            await asyncio.sleep(0.3)  # for the requests that are under way
            bare = await _bare_rate(crowd.port, seconds / 3)
        ratios.append(answers / bare)
        print(f"answers {answers:.0f} a second; bare view {bare:.0f} a second; ratio {ratios[-1]:.2f}", flush=True)
    crowd.stops_at = 0
    await working
    return ratios


async def _answer_rate(crowd: Crowd, seconds: float) -> float:
    started, before = time.monotonic(), crowd.answers
    await asyncio.sleep(seconds)
    return (crowd.answers - before) / (time.monotonic() - started)


async def _bare_rate(port: int, seconds: float) -> float:
    started, traffic = time.monotonic(), Traffic()

    async def insert() -> None:
        client = Client(port, traffic)
        while time.monotonic() < started + seconds:
            await client.post("bare", "/bare", {"value": 1.5})
        client.close()

    await asyncio.gather(*(insert() for _ in range(CLIENTS)))
    return len(traffic.seconds["bare"]) / (time.monotonic() - started)
