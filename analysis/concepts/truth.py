"""What a study's labels say about a concept. Detectors never learn from it."""

import numpy as np

from analysis.concepts.index import Index
from analysis.concepts.models import Concept
from annotation.models import Category, LabelledObject, Study
from annotation.wording import spoken_name
from predictor.concepts.relevance import Relevance

DEPTH = 100


def classes_named(study: Study, relevance: Relevance) -> list[Category]:
    return [
        each for each in study.categories.all() if any(map(relevance.is_named, (each.name, spoken_name(each.name))))
    ]


def labels_of(concept: Concept, index: Index) -> np.ndarray | None:
    """Each index row's label: 1, 0, or NaN if unlabelled or only difficult. None if no photo has the class."""
    study = concept.stream.study
    objects = LabelledObject.objects.filter(category__in=classes_named(study, concept.relevance))
    present = np.isin(index.image_ids, list(objects.exclude(difficult=True).values_list("image", flat=True)))
    if not present.any():
        return None
    unlabelled = study.images.filter(labels_hash="").values_list("pk", flat=True)
    unsure = np.isin(index.image_ids, [*unlabelled, *objects.values_list("image", flat=True)])
    return np.where(present, 1, np.where(unsure, np.nan, 0))
