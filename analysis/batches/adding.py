"""Putting photos into a batch, within its limits."""

import hashlib
import io
import unicodedata
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import IO, NamedTuple

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from analysis.batches.files import FOLDER
from analysis.batches.models import Batch, BatchPhoto
from analysis.jobs_api import MAX_PHOTO_BYTES
from annotation.datasets.archive import unpack
from annotation.datasets.records import MAX_ID_LENGTH, is_unprintable
from howhard.bulk import batches
from howhard.errors import HowhardError
from howhard.files.photos import KINDS, SUFFIXES, about_unread, suffix_of, unread_pictures, walk
from howhard.files.text import decoding
from howhard.jobs.uploads import delete_uploads
from howhard.progress import Progress, silent
from howhard.scratch import scratch_folder

MAX_PHOTOS = 5000
MAX_BYTES = 5 << 30
_AT_ONCE = 50
_MAX_PATH = MAX_ID_LENGTH - 20  # which leaves room for a number


class Arrival(NamedTuple):
    path: str
    size: int
    open: Callable[[], IO[bytes]]


@dataclass
class Added:
    added: int = 0
    repeats: int = 0
    """Those that the batch had already: the same file under the same name."""
    no_room: int = 0
    notes: list[str] = field(default_factory=list)
    """Whatever else was left out, and why."""


def add_photos(batch: Batch, arrivals: Sequence[Arrival], progress: Progress = silent) -> Added:
    """Adding the same again changes nothing, so an upload that broke off can be sent once more."""
    outcome, done = Added(), 0
    for some in batches(arrivals, _AT_ONCE):
        progress("Adding the photos", done, len(arrivals))
        done += len(some)
        if outcome.no_room:
            outcome.no_room += len(some)
            continue
        stored = [photo for arrival in some if (photo := _stored(batch, arrival, outcome))]
        try:
            _admit(batch, stored, outcome)
        finally:
            delete_uploads(*(photo.file_name for photo in stored if photo.pk is None))
    return outcome


def add_zip(batch: Batch, source: IO[bytes], name: str, progress: Progress) -> Added:
    with scratch_folder() as folder:
        with decoding() as notes:
            damaged = unpack(source, name, folder, progress)
        files = list(walk(folder))
        unread = [about_unread(found)] if (found := unread_pictures(folder, files)) else []
        if not (paths := [path for path in files if suffix_of(path) in SUFFIXES]):
            raise HowhardError("; ".join([f"{name}: it holds no {KINDS} file", *unread]))
        # A zip of one folder gives the ids that the folder would.
        tops = {path.partition("/")[0] if "/" in path else "" for path in files}
        skip = len(min(tops)) + 1 if len(tops) == 1 and min(tops) else 0
        arrivals = [Arrival(p[skip:], (file := folder / p).stat().st_size, partial(io.FileIO, file)) for p in paths]
        outcome = add_photos(batch, arrivals, progress)
    outcome.notes[:0] = [*notes, *damaged, *unread]
    return outcome


def lock(batch: Batch) -> Batch:
    if not (locked := Batch.objects.select_for_update().filter(pk=batch.pk).first()):
        raise HowhardError("the batch has been cleared")
    return locked


def _stored(batch: Batch, arrival: Arrival, outcome: Added) -> BatchPhoto | None:
    path = "".join("_" if is_unprintable(mark) else mark for mark in unicodedata.normalize("NFC", arrival.path))
    path = "/".join(part for part in path.replace("\\", "/").split("/") if part.strip(". ")) or "photo"
    if len(path) > _MAX_PATH:
        outcome.notes.append(f"{path[:100]}…: its path is over the limit of {_MAX_PATH} characters")
    elif arrival.size > MAX_PHOTO_BYTES:
        outcome.notes.append(f"{path}: the file is over the limit of {MAX_PHOTO_BYTES >> 20} MB")
    else:
        with arrival.open() as stream:
            digest = hashlib.sha256()
            for chunk in (file := File(stream)).chunks():
                digest.update(chunk)
            file.seek(0)
            place = default_storage.save(f"{FOLDER}/{uuid.uuid4().hex}", file)
        return BatchPhoto(batch=batch, path=path, content_hash=digest.hexdigest(), size=arrival.size, file_name=place)
    return None


@transaction.atomic
def _admit(batch: Batch, photos: Sequence[BatchPhoto], outcome: Added) -> None:
    rows = list(lock(batch).photos.values_list("name", "path", "content_hash", "size"))
    names, known, size = {row[0] for row in rows}, {row[1:3] for row in rows}, sum(row[3] for row in rows)
    admitted = []
    for photo in photos:
        if (photo.path, photo.content_hash) in known:
            outcome.repeats += 1
        elif outcome.no_room or len(names) >= MAX_PHOTOS or size + photo.size > MAX_BYTES:
            outcome.no_room += 1
        else:
            photo.name = _free_name(photo.path, names)
            names.add(photo.name)
            known.add((photo.path, photo.content_hash))
            size += photo.size
            admitted.append(photo)
    outcome.added += len(BatchPhoto.objects.bulk_create(admitted))


def _free_name(path: str, taken: set[str]) -> str:
    name = path[: -len(suffix)] if (suffix := suffix_of(path)) in SUFFIXES else path
    return next(each for n in count(1) if (each := f"{name} ({n})" if n > 1 else name) not in taken)
