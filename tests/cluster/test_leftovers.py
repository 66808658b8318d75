import uuid
from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from howhard.jobs.uploads import discard_old_uploads


def test_the_parts_of_a_killed_upload_go_once_they_are_old(bucket, db, monkeypatch):
    names = (f"other/{uuid.uuid4()}", "uploads/-someone-elses", f"uploads/{uuid.uuid4()}")
    keys = [f"{default_storage.location}/{name}" for name in names]
    for key in keys:
        default_storage.bucket.Object(key).initiate_multipart_upload().Part(1).upload(Body=b"part")
    unfinished = default_storage.bucket.multipart_uploads.filter(Prefix=default_storage.location)
    discard_old_uploads()
    assert sorted(each.key for each in unfinished) == keys
    later = timezone.now() + timedelta(days=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    discard_old_uploads()
    assert sorted(each.key for each in unfinished) == keys[:2]
