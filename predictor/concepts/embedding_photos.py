"""`howhard.embed`: the vectors of any photos, with no study."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from howhard.errors import HowhardError
from howhard.extras import naming_missing_extra
from howhard.files.photos import DamagedPhoto
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.concepts import embedding
from predictor.concepts.exporting import SearchDetector
from predictor.features import Compute
from predictor.image_text import each_photo_vector
from predictor.inputs import NamedPhoto, PhotoLike, as_many, name_photos
from predictor.one_pass.vectors import FeatureExtractor
from predictor.weights import pin


@naming_missing_extra("this detector's backbone")
def embed(photos: PhotoLike | Iterable[PhotoLike], detector: SearchDetector | None = None) -> np.ndarray:
    """A row for each photo, in order: the vectors that search learns from, which also suit `OnlineSVM`.

    Takes files, folders, PIL images or arrays of bytes, alone or in a list, as `predict` does. With a `detector`, the
    vectors are those that it needs. A damaged file is an error, so that no row takes another's place.
    """
    if not (named := name_photos(as_many(photos))):
        raise HowhardError("there are no photos to embed")
    spec = pin(BackboneSpec(detector.backbone if detector else DEFAULT_BACKBONE))
    parts = [embedding.embed(_rows(named, partial(FeatureExtractor(spec).each, device="auto")), spec)]
    if detector and detector.text_model:
        parts.append(_rows(named, partial(each_photo_vector, model=detector.text_model)))
    return np.hstack(parts)


def _rows(named: Sequence[NamedPhoto], compute: Compute) -> np.ndarray:
    rows = []
    for photo, row in zip(named, compute(photo.source for photo in named), strict=True):
        if isinstance(row, DamagedPhoto):
            raise HowhardError(f"{photo.location}: {row}")
        rows.append(row)
    return np.stack(rows)
