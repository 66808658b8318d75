"""A study's photos, scores and boxes, as the builder of the bundled model takes them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.features.photos import photos_of
from analysis.predictors.training import scored_photos
from analysis.scores.frames import objects_frame
from analysis.scores.score_sets import current_score_set
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.files.appearance import look_alikes
from predictor.bundling.boxes import Boxes
from predictor.bundling.building import BundleData

MIN_OF_EACH = 40


def bundle_data(study: Study, unscored: Study | None = None) -> BundleData:
    """`unscored` is another study, whose photos and boxes the fast model also learns from."""
    frames = [objects_frame(each).dropna(subset=["xmin", "width"]) for each in (study, unscored) if each]
    names = np.unique(np.concatenate([objects["category"].to_numpy(str) for objects in frames]))
    boxes = _boxes_by_image(frames[0], names)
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
    data = BundleData(
        photos, [boxes[photo.name] for photo in photos], len(names), teaching, np.array([*others.values()])
    )
    if not unscored:
        return data
    boxes = _boxes_by_image(frames[1], names)
    further = [photo for photo in photos_of(unscored.images.all()) if photo.name in boxes]
    # One that looks like a scored photo would flatter the cross-validation.
    alike = look_alikes((photo.appearance for photo in further), (photo.appearance for photo in photos))
    if not (further := [photo for photo, places in zip(further, alike, strict=True) if not places.size]):
        raise HowhardError(f"{unscored.slug} has no photo with boxes that {study.slug} lacks")
    return replace(data, unscored=further, unscored_boxes=[boxes[photo.name] for photo in further])


def _boxes_by_image(objects: pd.DataFrame, class_names: np.ndarray) -> dict[str, Boxes]:
    classes = np.searchsorted(class_names, objects["category"].to_numpy(str))
    corners = objects[["xmin", "ymin", "xmax", "ymax"]].to_numpy() / objects[["width", "height"] * 2].to_numpy()
    flags = objects[["truncated", "occluded", "difficult"]].fillna(0).to_numpy()
    return {name: Boxes(classes[at], corners[at], flags[at]) for name, at in objects.groupby("image").indices.items()}
