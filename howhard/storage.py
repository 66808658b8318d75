"""Photos and model files go through Django's storage, under names that are fixed by their content."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage

from howhard.files.atomic import replacing

CACHE_FOLDER = "features"
"""What is stored under it can be computed again, so backups leave it out."""
REQUESTS_AT_ONCE = 8
"""For copying many files. Each waits for a bucket or for the disk."""


class AtomicFileStorage(FileSystemStorage):
    """Writes, then renames: a file that exists is whole."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.writelines(content.chunks())
        return name


@contextmanager
def naming_bucket_failures(name: str = "") -> Iterator[None]:
    """A bucket's failure becomes an OSError that names the place, as a folder's is."""
    try:
        yield
    except ClientError as error:
        said = error.response["Error"]
        code = errno.ENOENT if said.get("Code") in ("404", "NoSuchKey") else errno.EIO
        raise OSError(code, f"the bucket's server answered: {said.get('Message')}", _place(name)) from error
    except BotoCoreError as error:
        raise OSError(errno.EIO, str(error), _place(name)) from error


def store(name: str, data: bytes) -> None:
    with naming_bucket_failures(name):
        if not default_storage.exists(name):
            default_storage.save(name, ContentFile(data))


def fetch(name: str) -> File:
    """An open file that stays whole, even if it is deleted from storage while it is read."""
    try:
        with naming_bucket_failures(name):
            opened = default_storage.open(name)
            opened.read(0)  # a bucket's file is downloaded on first use
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), _place(name)) from error
    return opened


def read(name: str) -> bytes:
    with fetch(name) as stream:
        return stream.read()


def stored_names(folder: str = "", but: str = "") -> Iterator[str]:
    """Of every whole file below `folder`, except those below the folder `but`."""
    try:
        with naming_bucket_failures(folder):
            folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    above = f"{folder}/" if folder else ""
    yield from (above + name for name in sorted(files) if not name.startswith("."))
    for name in sorted(folders):
        if above + name != but:
            yield from stored_names(above + name, but)


def _place(name: str) -> str:
    return f"{settings.BUCKET_URL or settings.MEDIA_ROOT}/{name}"
