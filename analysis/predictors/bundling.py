"""A study's photos, scores and boxes, as the builder of the bundled model takes them."""

import numpy as np

from analysis.predictors.training import scored_photos
from analysis.scores.frames import objects_frame
from analysis.scores.score_sets import current_score_set
from annotation.models import Study
from howhard.errors import HowhardError
from predictor.bundling.boxes import Boxes
from predictor.bundling.building import BundleData

MIN_OF_EACH = 40


def bundle_data(study: Study) -> BundleData:
    objects = objects_frame(study).dropna(subset=["xmin", "width"])
    names, classes = np.unique(objects["category"].to_numpy(str), return_inverse=True)
    corners = objects[["xmin", "ymin", "xmax", "ymax"]].to_numpy() / objects[["width", "height"] * 2].to_numpy()
    flags = objects[["truncated", "occluded", "difficult"]].fillna(0).to_numpy()
    boxes = {name: Boxes(classes[at], corners[at], flags[at]) for name, at in objects.groupby("image").indices.items()}
    score_set = current_score_set(study)
    scores = score_set.scores.order_by("image__name")
    scored = [row for row in scores.values_list("image__name", "image__content_hash", "score") if row[0] in boxes]
    photos = [photo for photo in scored_photos(score_set) if photo.name in boxes]
    others = {name: score for name, key, score in scored if not key}
    if min(len(photos), len(others)) < MIN_OF_EACH:
        raise HowhardError(
            f"a bundled model needs {MIN_OF_EACH} scored images with boxes and a file, and as many with boxes and no "
            f"file, for its teacher; {study.slug} has {len(photos)} and {len(others)}"
        )
    teaching = [boxes[name] for name in others]
    return BundleData(
        photos, [boxes[photo.name] for photo in photos], len(names), teaching, np.array([*others.values()])
    )
