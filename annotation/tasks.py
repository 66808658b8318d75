"""Celery tasks. They take ids."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage

from annotation.datasets.archive import unpack
from annotation.datasets.reading import read_dataset
from annotation.importing.images import import_images
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.running import job_task
from howhard.progress import Progress

SHOWN_WARNINGS = 200


@job_task(Queue.LONG)
def import_upload(progress: Progress, study_id: int, place: str, name: str) -> dict[str, Any]:
    """`place` is where the zip is in storage, and `name` what its owner calls it."""
    # In the data folder, because /tmp is often too small for a data set.
    with TemporaryDirectory(dir=settings.DATA_DIR, prefix="unpacking-") as folder:
        try:
            with default_storage.open(place) as source:
                unpack(source, name, Path(folder), progress)
            summary = import_images(Study.objects.get(pk=study_id), read_dataset(Path(folder), progress), progress)
        except HowhardError as error:
            default_storage.delete(place)
            raise HowhardError(str(error).replace(folder, name)) from error
    default_storage.delete(place)
    return {
        "lines": summary.lines,
        "warnings": [line.replace(folder, name) for line in summary.warnings[:SHOWN_WARNINGS]],
    }
