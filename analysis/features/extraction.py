"""The features of a study's photos."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from django.conf import settings

from analysis.features.sharing import shared_extraction
from annotation.models import Study
from annotation.photos import read_original
from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.learning import Photo
from predictor.one_pass.learner import pooled_features


@dataclass(frozen=True)
class StudyFeatures:
    """A row for each image that has a file, in the order of their names."""

    image_ids: list[int]
    vectors: np.ndarray
    """The pooled layers, in 16 bits."""
    spec: BackboneSpec


@shared_extraction()
def study_features(
    study: Study, backbone: str = DEFAULT_BACKBONE, progress: Progress = silent, device: str = "auto"
) -> StudyFeatures:
    """A study's features: from this machine's cache, or the bucket, or else extracted with other workers' help."""
    image_ids, photos = study_photos(study)
    vectors, spec = pooled_features(photos, backbone, settings.FEATURE_CACHE_DIR, device, progress)
    return StudyFeatures(image_ids, vectors, spec)


def study_photos(study: Study) -> tuple[list[int], list[Photo]]:
    """The ids of the images that have a file, and their photos, in the order of their names."""
    rows = sorted(study.images.with_file().values_list("name", "content_hash", "pk"))
    if not rows:
        raise HowhardError(f"the study {study.slug} has no photos")
    return [pk for *_, pk in rows], [Photo(name, key, partial(read_original, key)) for name, key, _ in rows]
