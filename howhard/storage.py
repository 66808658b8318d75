"""Photos and model files go through Django's storage, under names that are fixed by their content."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage, default_storage

from howhard.errors import StorageUnavailable as StorageUnavailable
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


def store(name: str, data: bytes) -> None:
    if not default_storage.exists(name):
        default_storage.save(name, ContentFile(data))


def fetch(name: str) -> File:
    """An open file that stays whole, even if it is deleted from storage while it is read."""
    try:
        return default_storage.open(name)
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), place_of(name)) from error


def read(name: str) -> bytes:
    with fetch(name) as stream:
        return stream.read()


def stored_names(folder: str = "", but: str = "") -> Iterator[str]:
    """Of every whole file below `folder`, except those below the folder `but`."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    above = f"{folder}/" if folder else ""
    yield from (above + name for name in sorted(files) if not name.startswith("."))
    for name in sorted(folders):
        if above + name != but:
            yield from stored_names(above + name, but)


def place_of(name: str) -> str:
    return f"{settings.BUCKET_URL or settings.MEDIA_ROOT}/{name}"
