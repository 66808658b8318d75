"""Background tasks. They take ids."""

from functools import partial
from typing import Any

from django.core.files.storage import default_storage

from annotation.models import Study
from howhard.errors import HowhardError
from howhard.jobs.models import Queue
from howhard.jobs.registry import job_task
from howhard.progress import Progress

SHOWN_WARNINGS = 200


@job_task("import_upload", Queue.LONG)
def import_upload(progress: Progress, study_id: int, place: str, name: str) -> dict[str, Any]:
    """`place` is where the zip is in storage, and `name` what its owner calls it."""
    # Here, since every worker loads this module and only one imports.
    from annotation.importing.images import import_images
    from annotation.importing.sources import import_zip
    from annotation.importing.summary import printable

    store = partial(import_images, Study.objects.get(pk=study_id), progress=progress)
    try:
        with default_storage.open(place) as source:
            summary = import_zip(source, name, store, progress)
    except HowhardError as error:
        default_storage.delete(place)
        raise HowhardError(printable(str(error))) from error
    default_storage.delete(place)
    unshown = len(summary.warnings) - SHOWN_WARNINGS
    more = [f"And {unshown:,} more, which `howhard import_images --dry-run` lists."] * (unshown > 0)
    return {"lines": summary.lines, "warnings": summary.warnings[:SHOWN_WARNINGS] + more}
