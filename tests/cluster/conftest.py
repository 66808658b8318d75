import os
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import boto3
import pytest
from django.db import connection

from benchmarks.crowd.services import kill_outright
from howhard.settings.storage import bucket_storage
from tests.support.needs import service
from tests.support.server import wait_until

BUCKET = "howhard-tests"
KEYS = {"AWS_ACCESS_KEY_ID": "howhard-tests", "AWS_SECRET_ACCESS_KEY": "howhard-tests-secret"}


@pytest.fixture(scope="session")
def endpoint():
    url = service("HOWHARD_TESTS_S3")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((urlsplit(url).hostname, urlsplit(url).port)) == 0

    wait_until(listens)
    client = boto3.client("s3", endpoint_url=url, **{name.lower(): value for name, value in KEYS.items()})
    with suppress(client.exceptions.BucketAlreadyExists, client.exceptions.BucketAlreadyOwnedByYou):
        client.create_bucket(Bucket=BUCKET)
    return url


def use_bucket(settings, url, endpoint):
    settings.BUCKET_URL = url
    settings.STORAGES = settings.STORAGES | {"default": bucket_storage(url, endpoint, None)}


@pytest.fixture
def bucket(endpoint, settings, monkeypatch, tmp_path):
    """Gives this process an empty folder in the bucket. Returns the variables that give another the same."""
    folder = uuid.uuid4().hex
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    use_bucket(settings, f"s3://{BUCKET}/{folder}", endpoint)
    settings.FEATURE_CACHE_DIR = tmp_path / "features"
    shared = {"HOWHARD_STORAGE_URL": settings.BUCKET_URL, "HOWHARD_SECRET_KEY": settings.SECRET_KEY}
    return {"AWS_ENDPOINT_URL": endpoint, **KEYS, **shared}


@pytest.fixture
def database_url(transactional_db):
    return urlsplit(service("DATABASE_URL"))._replace(path=f"/{connection.settings_dict['NAME']}").geturl()


@pytest.fixture
def machine(bucket, database_url, tmp_path):
    """Starts a howhard command with a data folder of its own."""
    service("CELERY_BROKER_URL")
    with ExitStack() as started:

        def start(*arguments, pass_fds=(), **variables):
            (folder := tmp_path / f"machine-{uuid.uuid4().hex[:8]}").mkdir()
            own = {"DATABASE_URL": database_url, "HOWHARD_DATA_DIR": str(folder), **variables}
            command = [sys.executable, "-P", "-m", "howhard", *arguments]
            process = subprocess.Popen(command, cwd=folder, env=os.environ | bucket | own, pass_fds=pass_fds)
            started.callback(kill, process)
            return process

        yield start


def kill(process):
    """With its children, and with no chance to tidy up."""
    if process.returncode is None:
        kill_outright(process.pid)
        process.wait()
