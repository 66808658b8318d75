"""No client holds up another. `python -m benchmarks.crowd stalled` measures by how much."""

import json
import os
import re
import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.urls import get_resolver

from annotation.models import Trial
from benchmarks.crowd.stalled import stalled_clients
from howhard.serving.lanes import LANE_OF_ROUTE, THREADS
from tests.support.annotators import ApiAnnotator
from tests.support.server import PATIENCE_SECONDS

pytestmark = pytest.mark.database_free
MORE_THAN_ALL_THREADS = 2 * sum(THREADS.values()) + 1


@pytest.fixture
def port(server):
    return urlsplit(server.url).port


def goes_on(server, person):
    assert person.answer(2).enrolment.answers == 2
    assert json.loads(server.get("/healthz"))["database"] == "ok"
    assert b"Password" in server.get("/login/")


def test_stalled_connections_hold_no_thread(server, port, new_study):
    with stalled_clients(port, 200):
        person = ApiAnnotator(new_study(), post=server.post)
        assert server.get(person.reply["trials"][0]["image"]) and server.get("/static/icon.svg")
        goes_on(server, person)


def test_storage_that_hangs_holds_up_only_photos(server, port, new_study):
    person = ApiAnnotator(new_study(), post=server.post)
    trial = person.reply["trials"][-1]
    name = Trial.objects.get(token=trial["id"]).question.image.content_hash
    path = Path(settings.MEDIA_ROOT, "originals", name[:2], name)
    path.rename(whole := path.with_suffix(".whole"))
    os.mkfifo(path)
    with ExitStack() as stack:
        stack.callback(os.close, os.open(path, os.O_RDWR))
        stack.callback(whole.replace, path)
        for _ in range(MORE_THAN_ALL_THREADS):
            stack.enter_context(closing(waiting := HTTPConnection("127.0.0.1", port)))
            waiting.request("GET", trial["image"])
        goes_on(server, person)


@pytest.mark.parametrize(
    ("kind", "size", "words"),
    [("application/json", 17 << 20, "limit of 16 MB"), ("multipart/form-data; boundary=b", 1 << 55, "disk has room")],
)
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(port, kind, size, words):
    head = f"POST /api/v1/predict HTTP/1.1\r\nContent-Type: {kind}\r\nContent-Length: {size}\r\nExpect: 100-continue"
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as client, client.makefile() as reply:
        client.sendall(f"{head}\r\n\r\n".encode())
        head, body = reply.read().split("\n\n")
    assert head.startswith("HTTP/1.1 413") and words in json.loads(body)["detail"]


@pytest.mark.parametrize("path", ["/login/", "/static/icon.svg", "/nothing"])
def test_a_reply_to_head_has_a_length_and_no_body(port, path):
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as client, client.makefile() as reply:
        client.sendall(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
        head, _, body = reply.read().partition("\n\n")
    assert body == "" and re.search("Content-Length: [1-9]", head)


def test_an_upload_may_be_larger(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as client:
        client.request("POST", "/api/v1/predict", bytes(17 << 20), {"Content-Type": "multipart/form-data; boundary=b"})
        assert client.getresponse().status == 401


def test_every_route_with_a_lane_exists():
    assert set(LANE_OF_ROUTE) <= set(get_resolver().reverse_dict) and set(LANE_OF_ROUTE.values()) <= set(THREADS)
