"""`howhard worker`, run alone as in compose.yaml."""

import os
import socket
import sys
from urllib.parse import urlsplit

from django.db import connection

from analysis.concepts.editing import prepare_search
from analysis.concepts.recording import stream_of
from benchmarks.timing.processes import running
from howhard.jobs.models import Job
from howhard.jobs.queueing import cancel
from predictor.backbone_spec import EDGE_BACKBONE
from tests.support.server import PATIENCE_SECONDS, wait_until
from tests.support.studies import make_study


def test_a_job_that_is_cancelled_in_a_stalled_download_frees_the_worker(transactional_db, tmp_path):
    name = connection.settings_dict["NAME"]
    url = urlsplit(os.environ.get("DATABASE_URL", ""))._replace(path=f"/{name}").geturl()
    stream = stream_of(make_study())
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(PATIENCE_SECONDS)
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")} | {
            "DATABASE_URL": f"sqlite:///{name}" if connection.vendor == "sqlite" else url,
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_ETAG_TIMEOUT": "9999",
        }
        with running([sys.executable, "-P", "-m", "howhard", "worker", "model"], env=environment):
            prepare_search(stream, "facebook/dinov2-small")
            with hub.accept()[0]:  # and says nothing
                cancel(stuck := Job.objects.get())
                prepare_search(stream, EDGE_BACKBONE)
                wait_until(Job.objects.filter(task="describe", state="done").exists)
    assert Job.objects.get(pk=stuck.pk).state == "cancelled"
