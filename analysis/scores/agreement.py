"""How far trusted people agree on the images that they share: the paper's Table 1."""

from typing import Any

import pandas as pd
from django.db.models import Q, QuerySet

from analysis.findings.cache import cached
from analysis.scores.frames import times_frame, trusted_responses
from analysis.stats.agreement import one_against_all, shared_images
from annotation.collecting.revision import revision_of
from annotation.models import Annotator, Image, Study


def agreement_of(study: Study) -> dict[str, Any] | None:
    """The paper's Table 1. Its key `imported` says whether it is of imported people or the study's own."""
    return _shared(study)["agreement"]


def shared_image_names(study: Study) -> list[str]:
    return _shared(study)["images"]


def shared_version(study: Study) -> object:
    return revision_of(study), sorted(study.gold_images().values_list("pk", flat=True))


def _shared(study: Study) -> dict[str, Any]:
    """The study's own people on the gold images. Only if they give no figure, imported people on what they share."""

    def compute() -> dict[str, Any]:
        images = sorted(_gold(study).values_list("name", flat=True))
        if found := one_against_all(shared_times(study, imported=False), images):
            return {"agreement": found | {"imported": False}, "images": images}
        responses = shared_times(study, imported=True)
        if found := one_against_all(responses, images := shared_images(responses)):
            return {"agreement": found | {"imported": True}, "images": images}
        return {"agreement": None, "images": []}

    return cached(study, "agreement", shared_version(study), compute)


def shared_times(study: Study, imported: bool) -> pd.DataFrame:
    """Imported people's times or the study's own, never both: they did different tasks."""
    responses, is_imported = trusted_responses(study), Q(enrolment__annotator__source=Annotator.Source.IMPORTED)
    return times_frame(responses.filter(is_imported if imported else ~is_imported & Q(image__in=_gold(study))))


def _gold(study: Study) -> QuerySet[Image]:
    return study.gold_images().exclude(questions__retired=True)
