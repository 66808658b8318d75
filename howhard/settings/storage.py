"""Where files are kept."""

import os
from typing import Any
from urllib.parse import urlsplit

from howhard.errors import HowhardError
from howhard.locations import data_dir

DATA_DIR = data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

MEDIA_ROOT = DATA_DIR / "files"
FEATURE_CACHE_DIR = DATA_DIR / "features"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "howhard.storage.AtomicFileStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

BUCKET_URL = os.environ.get("HOWHARD_STORAGE_URL", "").rstrip("/")
for _folder in (FEATURE_CACHE_DIR,) if BUCKET_URL else (FEATURE_CACHE_DIR, MEDIA_ROOT):
    _folder.mkdir(mode=0o700, exist_ok=True)
if BUCKET_URL:
    _url = urlsplit(BUCKET_URL)
    if _url.scheme != "s3" or not _url.netloc or set(BUCKET_URL.removeprefix("s3:")) & set(":@?# "):
        raise HowhardError(
            "HOWHARD_STORAGE_URL must look like s3://bucket or s3://bucket/folder; the server's address goes in "
            "AWS_ENDPOINT_URL, and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    # Each machine would make a key of its own, and sign out whoever came from another.
    if not os.environ.get("HOWHARD_SECRET_KEY"):
        raise HowhardError(
            "with HOWHARD_STORAGE_URL, also set HOWHARD_SECRET_KEY, to the same long random text on every machine"
        )
    STORAGES["default"] = {
        "BACKEND": "howhard.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": _url.netloc,
            "location": _url.path.strip("/"),
            "endpoint_url": os.environ.get("AWS_ENDPOINT_URL") or None,
            "region_name": os.environ.get("AWS_REGION") or None,
        },
    }
