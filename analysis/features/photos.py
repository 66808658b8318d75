"""A study's photos, as the predictor takes them."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from django.db.models import QuerySet

from annotation.importing.copies import find_copies
from annotation.models import Image
from annotation.photos import read_original
from predictor.learning import ScoredPhoto


def photos_of(images: QuerySet[Image], scores: Mapping[str, float] | None = None) -> list[ScoredPhoto]:
    """Those that have a file, by name. One that `scores` does not name gets NaN."""
    find_copies()  # in case an import or an upgrade was stopped before it had
    rows = images.exclude(content_hash="").values_list("name", "content_hash", "appearance", "copy_group")
    return [
        ScoredPhoto(name, key, partial(read_original, key), (scores or {}).get(name, np.nan), appearance, group)
        for name, key, appearance, group in sorted(rows)
    ]
