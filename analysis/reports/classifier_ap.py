"""A classifier's average precision for each class: from our own features, or from the user's CSV file."""

from pathlib import Path

import numpy as np
from django.conf import settings

from analysis.features.photos import photos_of
from analysis.features.sharing import shared_extraction
from analysis.reports.models import ClassifierResult
from analysis.scores.frames import objects_frame
from annotation.models import Study
from annotation.wording import spoken_name
from howhard.errors import HowhardError
from howhard.files.tables import plain_header, read_table
from howhard.progress import Progress, silent
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.classifier import cross_validated_ap
from predictor.copies import clusters_of
from predictor.one_pass.learner import pooled_features
from predictor.training import check_size

COLUMNS = {"class": ("class", "category", "label", "name"), "ap": ("ap", "average precision", "map", "ap50")}


@shared_extraction()
def measure_ap(study: Study, backbone: str = DEFAULT_BACKBONE, progress: Progress = silent) -> ClassifierResult:
    photos = photos_of(study.images.exclude(labels_hash=""))
    images = dict(zip((photo.name for photo in photos), clusters_of(photos), strict=True))
    check_size(len(set(images.values())))
    objects = objects_frame(study)
    clear = (objects["difficult"] != 1).groupby([objects["image"], objects["category"]]).any()
    labels = clear.map({True: 1.0, False: np.nan}).unstack(fill_value=0.0).reindex(list(images), fill_value=0.0)
    features, _ = pooled_features(photos, backbone, settings.FEATURE_CACHE_DIR, progress=progress)
    progress("Fitting the classifiers", 0, 1)
    precisions = cross_validated_ap(features, labels.to_numpy(), list(images.values()))
    return study.classifier_results.create(
        source=f"a linear classifier on {backbone} features, cross-validated on {len(images):,} photos",
        average_precision=dict(zip(labels.columns, precisions, strict=True)),
    )


def import_ap(study: Study, path: Path) -> tuple[ClassifierResult, list[str]]:
    """Stores the AP in a CSV file, as shares or percentages. Also returns the names that are no class of the study."""
    names = list(study.categories.values_list("name", flat=True))
    class_named = {plain_header(spoken_name(name)): name for name in names} | {name: name for name in names}
    found: dict[str, float] = {}
    unknown = []
    for row in read_table(path, COLUMNS, numeric=["ap"]):
        name = class_named.get(row.cells["class"]) or class_named.get(plain_header(row.cells["class"]))
        value = row.number("ap", unit="%")
        if name is None:
            unknown.append(row.cells["class"])
        elif value is not None and not (0 <= value <= 100 and found.setdefault(name, value) == value):
            raise row.error(f"the AP of {name} must be one number, from 0 to 1 or from 0 to 100")
    if not found:
        raise HowhardError(f"{path}: no row gives an AP for a class of the study")
    scale = 100 if max(found.values()) > 1 else 1
    precisions = {name: value / scale for name, value in found.items()}
    return study.classifier_results.create(source=path.name, average_precision=precisions), unknown
