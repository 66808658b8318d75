import errno
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.db import OperationalError
from django.test import Client

from annotation.views import participate
from howhard import storage
from howhard.serving import health
from howhard.settings.storage import bucket_storage

pytestmark = pytest.mark.database_free
PICTURE = "/trial-images/00000000-0000-0000-0000-000000000000.jpg"


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OperationalError("no route to db.example\nmore"), 503, "database is not available"),
        (OSError(errno.ENOSPC, "No space left on device"), 503, "disk is full"),
        (KeyError("a fault of ours"), 500, "Something went wrong"),
    ],
)
def test_an_outage_is_told_from_a_fault(monkeypatch, caplog, error, status, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(participate, "rows", fail)
    for accept in ("text/html", "*/*"):
        reply = Client(raise_request_exception=False).get(PICTURE, headers={"Accept": accept})
        assert (reply.status_code, words in reply.text, "db.example" in reply.text) == (status, True, False)
    assert [record.exc_info is None for record in caplog.records] == [status == 503] * 2


@pytest.fixture
def bucket(settings, monkeypatch):
    """Answers every request with its `status`, once it is `awake`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.awake.wait()
            self.send_response(self.server.status)
            self.end_headers()

        do_HEAD = do_DELETE = do_GET

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_MAX_ATTEMPTS"):
        monkeypatch.setenv(name, "1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.awake = 503, threading.Event()
        server.awake.set()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        settings.STORAGES = settings.STORAGES | {"default": bucket_storage("s3://bucket", endpoint, None)}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


@pytest.mark.parametrize(("status", "passes"), [(503, True), (500, True), (429, True), (403, False)])
def test_a_buckets_outage_is_told_from_its_refusal(bucket, status, passes):
    bucket.status = status
    for call in (storage.read, storage.default_storage.exists, storage.default_storage.delete):
        with pytest.raises(OSError) as raised:
            call("name")
        assert isinstance(raised.value, storage.StorageUnavailable) == passes


def test_a_photo_waits_for_the_bucket_and_the_health_check_says_so(bucket, db, monkeypatch):
    monkeypatch.setattr(participate, "rows", lambda *_: [("hash",)])
    client = Client(raise_request_exception=False)
    reply = client.get(PICTURE)
    assert (reply.status_code, reply["Retry-After"]) == (503, "1") and "storage" in reply.json()["detail"]
    assert client.get("/healthz").json()["storage"] == "down"
    bucket.awake.clear()
    monkeypatch.setattr(health, "STORAGE_SECONDS", 0.1)
    reply = client.get("/healthz")
    assert (reply.status_code, reply.json()["status"], reply.json()["storage"]) == (200, "degraded", "down")
