"""Storage in an S3-compatible bucket, which fails as a folder does: with an OSError that names the place."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from boto3.exceptions import RetriesExceededError
from botocore import exceptions as boto
from django.core.files.base import File
from storages.backends.s3 import S3Storage

from howhard.storage import StorageUnavailable, place_of

_BROKEN_CONNECTIONS = (boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError, RetriesExceededError)
_PASSING_CODES = ("408", "429", "RequestTimeout", "SlowDown", "Throttling", "TooManyRequests")


class BucketStorage(S3Storage):
    """An object in a bucket appears whole or not at all."""

    def _open(self, name: str, mode: str = "rb") -> File:
        with _naming_failures(name):
            opened = super()._open(name, mode)
            opened.read(0)  # downloads it, so that it cannot fail half way through being read
            return opened

    def _save(self, name: str, content: File) -> str:
        with _naming_failures(name):
            return super()._save(name, content)

    def delete(self, name: str) -> None:
        with _naming_failures(name):
            super().delete(name)

    def exists(self, name: str) -> bool:
        with _naming_failures(name):
            return super().exists(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _naming_failures(name):
            return super().listdir(name)

    def get_modified_time(self, name: str) -> Any:
        with _naming_failures(name):
            return super().get_modified_time(name)

    def abort_uploads(self, folder: str, names: re.Pattern[str], before: datetime) -> None:
        """A killed upload of a large file leaves parts that no listing shows, and that are paid for."""
        with _naming_failures(folder):
            for upload in self.bucket.multipart_uploads.filter(Prefix=f"{self._normalize_name(folder)}/"):
                if not names.fullmatch(upload.key.removeprefix(f"{self.location}/")):
                    continue
                times = [part.last_modified for part in upload.parts.all()]  # SeaweedFS does not say when it began
                if times and max(times) < before:
                    upload.abort()


@contextmanager
def _naming_failures(name: str) -> Iterator[None]:
    try:
        yield
    except boto.ClientError as error:
        said, status = error.response["Error"], error.response["ResponseMetadata"]["HTTPStatusCode"]
        if said.get("Code") in ("404", "NoSuchKey"):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), place_of(name)) from error
        kind = StorageUnavailable if status >= 500 or said.get("Code") in _PASSING_CODES else OSError
        raise kind(errno.EIO, f"the bucket's server answered: {said.get('Message')}", place_of(name)) from error
    except _BROKEN_CONNECTIONS as error:
        raise StorageUnavailable(errno.EIO, str(error), place_of(name)) from error
    except boto.BotoCoreError as error:
        raise OSError(errno.EIO, str(error), place_of(name)) from error
