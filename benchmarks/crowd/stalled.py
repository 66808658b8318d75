"""A crowd beside clients that have lost their signal, in rounds with none, 200 and 2,000 of them."""

import asyncio
import resource
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice

import numpy as np

from benchmarks.crowd.audit import audit_answers
from benchmarks.crowd.paced import PACE_SECONDS
from benchmarks.crowd.people import Crowd
from benchmarks.crowd.services import Site
from benchmarks.crowd.study import VOC_SIZE, open_study

STALLED = (0, 200, 2000)
ROUNDS = 2
_HOST = b" HTTP/1.1\r\nHost: 127.0.0.1\r\n"
STALLS = (
    b"",
    b"GET /healthz" + _HOST,
    b"POST /api/v1/studies/any/enrol" + _HOST + b"Content-Type: application/json\r\nContent-Length: 90\r\n\r\n{",
    b"POST /api/v1/trials" + _HOST + b"Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n",
    b"POST /login/" + _HOST + b"Content-Type: multipart/form-data; boundary=b\r\nContent-Length: 900000\r\n\r\n",
    b"GET /static/plotly/plotly.min.js" + _HOST + b"\r\n",  # megabytes that it never reads
)


@contextmanager
def stalled_clients(port: int, count: int) -> Iterator[None]:
    """They stop before a request, in its headers, in its body, and in reading the reply."""
    with ExitStack() as stack:
        for start in islice(cycle(STALLS), count):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", port))
            client.sendall(start)
        yield


def measure(site: Site, seconds: float) -> None:
    crowd = Crowd(site.port, open_study("stalled", 3000, VOC_SIZE), PACE_SECONDS)
    with site.serving():
        resource.setrlimit(resource.RLIMIT_NOFILE, (2 * max(STALLED), resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
        waits = asyncio.run(_waits(crowd, site.people or 100, seconds / ROUNDS / len(STALLED)))
    print("| stalled connections | requests | median, ms | p99, ms | longest, ms |\n" + "|---" * 5 + "|")
    for count, found in waits.items():
        cells = " | ".join(f"{1000 * wait:.0f}" for wait in np.percentile(found, [50, 99, 100]))
        print(f"| {count:,} | {len(found):,} | {cells} |")
    print(f"\nerrors: {dict(crowd.traffic.errors) or 'none'}")
    audit_answers(crowd.study, crowd)


async def _waits(crowd: Crowd, seats: int, seconds: float) -> dict[int, list[float]]:
    working = asyncio.create_task(crowd.run(seats, within_seconds=10))
    await asyncio.sleep(12)
    waits: dict[int, list[float]] = {count: [] for count in STALLED}
    for count in STALLED * ROUNDS:
        with ExitStack() as stack:
            crowd.traffic.seconds.clear()
            await asyncio.to_thread(stack.enter_context, stalled_clients(crowd.port, count))
            await asyncio.sleep(seconds)
            waits[count] += [wait for kind in crowd.traffic.seconds.values() for wait in kind]
    crowd.stops_at = 0
    await working
    return waits
