"""A batch's files in storage."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from analysis.batches.models import BatchPhoto
from howhard.jobs.uploads import delete_uploads
from howhard.storage import stored_names

FOLDER = "batches"
_OURS = re.compile(rf"({FOLDER}/[0-9a-f]{{32}})(\.small)?")
_KEPT_AT_LEAST = timedelta(hours=1)  # a file is stored before its row


def delete_files(file_names: Iterable[str]) -> None:
    delete_uploads(*(name for each in file_names for name in (each, BatchPhoto(file_name=each).thumbnail_name)))


def discard_unnamed_files() -> None:
    """Those of a deleted account, and any that a killed process or an outage left behind."""
    found = list(filter(None, map(_OURS.fullmatch, stored_names(FOLDER))))
    named = set(BatchPhoto.objects.values_list("file_name", flat=True))
    for name in (match[0] for match in found if match[1] not in named):
        with suppress(FileNotFoundError):
            if default_storage.get_modified_time(name) < timezone.now() - _KEPT_AT_LEAST:
                default_storage.delete(name)
