import shutil
from types import SimpleNamespace

import pytest
from waitress.adjustments import Adjustments

from howhard.serving.process import SMALL_BODY_BYTES, Request

pytestmark = pytest.mark.database_free


@pytest.mark.parametrize(("others_take", "status"), [(0, None), (900 << 20, 413)])
def test_an_upload_is_stopped_before_it_and_others_fill_the_disk(monkeypatch, others_take, status):
    disk, limits = SimpleNamespace(free=1 << 30), Adjustments(max_request_body_size=SMALL_BODY_BYTES)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    request = Request(limits)
    request.received(b"POST / HTTP/1.1\r\nContent-Type: multipart/form-data\r\nContent-Length: %d\r\n\r\n" % (20 << 20))
    disk.free -= others_take
    while not request.completed:
        request.received(bytes(1 << 20))
    request.close()
    assert (request.error and request.error.code, limits.max_request_body_size) == (status, SMALL_BODY_BYTES)
