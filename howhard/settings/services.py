"""The database, the broker and Prolific."""

import os
from pathlib import Path

import dj_database_url

from howhard.errors import HowhardError
from howhard.files.private import PrivateSQLite, make_private, sqlite_files
from howhard.locations import own_paths
from howhard.settings.storage import DATA_DIR

OWN_PATHS = own_paths(DATA_DIR)
"""Closed to the machine's other users, and never a command's output."""

try:
    DATABASES = {"default": dj_database_url.parse(os.environ.get("DATABASE_URL") or "sqlite:///howhard.sqlite3")}
except ValueError as error:
    raise HowhardError("DATABASE_URL must look like postgresql://user:password@host:5432/name") from error
DATABASES["default"].update({"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True})
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["NAME"] = str(DATA_DIR / DATABASES["default"]["NAME"])
    OWN_PATHS += sqlite_files(Path(DATABASES["default"]["NAME"]))
    # Immediate transactions wait their turn; a deferred one fails at once when it finds another writer.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "factory": PrivateSQLite,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    # A server that has vanished sends no refusal, and would hold a request or a worker for many minutes.
    _waits = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = _waits | DATABASES["default"].get("OPTIONS", {})

CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{DATA_DIR / 'broker.sqlite3'}"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {}
if CELERY_BROKER_URL.startswith("sqla+sqlite:"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {"connect_args": {"factory": PrivateSQLite}}
elif CELERY_BROKER_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 3, "socket_timeout": 5, "socket_keepalive": True}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True  # the Job row holds it
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # touches none of ours, and ends a warning
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

PROLIFIC_URL = (os.environ.get("HOWHARD_PROLIFIC_URL") or "https://api.prolific.com/api/v1").rstrip("/") + "/"

for _path in OWN_PATHS:
    make_private(_path)
