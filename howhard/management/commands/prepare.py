import uuid
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage

from annotation.importing.copies import find_copies
from annotation.models import Image
from annotation.photos import read_original
from howhard import storage
from howhard.accounts.first_admin import setup_path
from howhard.command import DatabaseCommand
from howhard.errors import HowhardError
from howhard.jobs.broker import broker_answers
from howhard.progress import terminal_progress


class Command(DatabaseCommand):
    help = (
        "For running `web` and `worker` apart: migrate, try the broker and storage, and print the first admin's link."
    )
    upgrades_shared_database = True

    def handle(self, *args: Any, **options: Any) -> None:
        if not broker_answers():
            raise HowhardError("the broker does not answer; check CELERY_BROKER_URL")
        storage.store(probe := f"{storage.CACHE_FOLDER}/probe-{uuid.uuid4()}", b"probe")
        default_storage.delete(probe)
        place = settings.BUCKET_URL or settings.MEDIA_ROOT
        if image := Image.objects.with_file().first():
            try:
                read_original(image.content_hash)
            except FileNotFoundError as error:
                raise HowhardError(
                    f"{place} lacks the photo {image.name}, so it is not the storage that goes with this database; "
                    "check HOWHARD_STORAGE_URL and HOWHARD_DATA_DIR"
                ) from error
        with terminal_progress() as progress:
            find_copies(progress)  # an upgrade may have been stopped half way
        self.stdout.write(f"The database, the broker and the files in {place} are ready.")
        if path := setup_path():
            address = settings.PUBLIC_URL or "http://127.0.0.1:8000"
            self.stdout.write(f"Make the first admin: {address}{path}  (this link works once)")
