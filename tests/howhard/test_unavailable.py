import errno

import pytest
from django.db import OperationalError
from django.test import Client

from annotation.views import participate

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
