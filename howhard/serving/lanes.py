"""The threads of a web process. Each kind of request has its own, so that a slow kind holds up no other."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.conf import settings
from django.db import connections
from django.urls import Resolver404, resolve
from waitress.channel import HTTPChannel

THREADS = {
    "answers": 4,
    "trial photos": 4,
    "arrivals": 2,
    "health": 1,
    "predictions": 4,
    "uploads": 2,
    "photos": 3,
    "pages": 4,
    "static": 2,
}
BUSY_LANES = ("answers", "trial photos", "pages")  # the last has the API for clicks
"""Only their threads stay connected to the database, whose connections are few."""
LANE_OF_ROUTE = {
    "api-trials": "answers",
    "trial-image": "trial photos",  # may wait for the bucket
    "participate": "arrivals",
    "participate-by-key": "arrivals",
    "api-enrol": "arrivals",  # may wait for Prolific
    "healthz": "health",
    "api-predict": "predictions",  # waits for its job
    "api-photos": "uploads",  # also waits for its job
    "photo": "photos",
    "thumbnail": "photos",
    "batch-thumbnail": "photos",
}


def lane_of(path: str, is_upload: bool) -> str:
    other = "uploads" if is_upload else "pages"
    if path.startswith(settings.STATIC_URL):
        return "static"
    with suppress(Resolver404):
        return LANE_OF_ROUTE.get(resolve(path).view_name, other)
    return other


class Lanes:
    """What waitress calls a task dispatcher. It is handed a connection once a whole request has come."""

    def __init__(self) -> None:
        self.pools = {lane: ThreadPoolExecutor(threads, lane) for lane, threads in THREADS.items()}

    def add_task(self, channel: HTTPChannel) -> None:
        request = channel.requests[0]
        lane = "static" if request.error else lane_of(request.path, request.is_upload)
        self.pools[lane].submit(_serve, channel, lane in BUSY_LANES)


def _serve(channel: HTTPChannel, stays_connected: bool) -> None:
    channel.service()
    if not stays_connected:
        connections.close_all()
