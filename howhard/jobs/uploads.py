"""Files that were uploaded for a job. The job deletes them when it has used them."""

import json
import re

from django.core.files.storage import default_storage

from howhard.jobs.models import Job

_PLACE = re.compile(r'"(uploads/[0-9a-f-]{36}[\w.]*)"')


def discard_uploads(job: Job) -> None:
    """Deletes the uploads of a job that failed or was cancelled."""
    for place in _PLACE.findall(json.dumps(job.arguments)):
        default_storage.delete(place)
