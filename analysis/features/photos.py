"""A study's photos, as the predictor takes them."""

from functools import partial

from django.db.models import QuerySet

from annotation.importing.copies import find_copies
from annotation.models import Image
from annotation.photos import read_original
from predictor.learning import Photo


def photos_of(images: QuerySet[Image]) -> list[Photo]:
    """The photos of those images that have a file, in the order of their names."""
    find_copies()  # in case an import or an upgrade was stopped before it had
    rows = images.exclude(content_hash="").values_list("name", "content_hash", "appearance", "copy_group")
    return [
        Photo(name, key, partial(read_original, key), appearance=appearance, copy_group=group)
        for name, key, appearance, group in sorted(rows)
    ]
