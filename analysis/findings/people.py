"""Findings from trusted people's own answers: how they agree, and which labels they contradict."""

from collections import Counter
from typing import Any

import pandas as pd
from django.db.models import Q, QuerySet

from analysis.findings.cache import cached
from analysis.frames import times_frame, trusted_responses
from analysis.models import StoredModel
from analysis.stats.agreement import MIN_IMAGES, complete_times, in_each_persons_place, one_against_all, shared_images
from annotation.collecting.gold_editing import gold_questions
from annotation.collecting.revision import revision_of
from annotation.models import Annotator, Image, Study
from predictor.metrics import rank_agreement

LEAST_FAILURES = 2


def agreement(study: Study) -> dict[str, Any] | None:
    """Table 1. `imported` says whose it is."""
    return _shared(study)["agreement"]


def shared_image_names(study: Study) -> list[str]:
    return _shared(study)["images"]


def predictor_beside_people(study: Study, stored: StoredModel) -> dict[str, Any] | None:
    """On the shared images that the model did not learn from.

    `people` and `model_leave_one_out` are ranked against the same means, and `model` against the mean of everyone.
    """

    def compute() -> dict[str, Any] | None:
        shared = shared_image_names(study)
        tested = {name: predicted for name, _, predicted, _ in stored.test_predictions}
        images = [name for name in shared if name in tested]
        if len(images) < MIN_IMAGES:
            return None
        responses = _times(study, imported=_shared(study)["agreement"]["imported"])
        people = one_against_all(responses, images)
        if not (people and people["leave_one_out"]):
            return None
        predicted, times = [tested[name] for name in images], complete_times(responses, images)
        return {
            "images": len(images),
            "annotators": people["annotators"],
            "model": rank_agreement(predicted, times.mean()),
            "model_leave_one_out": in_each_persons_place(predicted, times),
            "people": people["leave_one_out"],
        }

    return cached(study, "beside-people", (stored.pk, _shared_version(study)), compute)


def doubtful_labels(study: Study) -> list[dict[str, Any]]:
    """The questions that most of their trusted answers got wrong, the worst first. Imported answers go by image."""

    def compute() -> list[dict[str, Any]]:
        # Grouped here and named from lookups: PostgreSQL plans more joins very badly until it has analysed the tables.
        asked = trusted_responses(study).filter(rt_ms__isnull=False)
        rows = list(asked.values_list("image", "question", "true_answer", "correct"))
        answers, wrong = Counter(row[:3] for row in rows), Counter(row[:3] for row in rows if not row[3])
        images = {pk: (name, file) for pk, name, file in study.images.values_list("pk", "name", "content_hash")}
        categories = dict(study.questions.values_list("pk", "category__name"))
        found: list[dict[str, Any]] = [
            {
                "image_id": key[0],
                "question_id": key[1],
                "true_answer": key[2],
                "answers": answers[key],
                "wrong": failures,
                "name": images[key[0]][0],
                "file": images[key[0]][1],
                "category": categories.get(key[1]),
            }
            for key, failures in wrong.items()
            if failures >= LEAST_FAILURES and answers[key] < 2 * failures
        ]
        return sorted(found, key=lambda row: (-row["wrong"] / row["answers"], -row["wrong"], row["name"]))

    return cached(study, "doubtful-labels", revision_of(study), compute)


def doubtful_labels_to_publish(study: Study) -> list[dict[str, Any]]:
    """Without the ids that only the page needs."""
    return [
        {
            "image": row["name"],
            "class": row["category"],
            **{key: row[key] for key in ("true_answer", "answers", "wrong")},
        }
        for row in doubtful_labels(study)
    ]


def doubtful_gold(study: Study) -> int:
    """How many of the gold questions still in use look mislabelled."""

    def compute() -> int:
        return sum(record.doubtful and not record.question.retired for record in gold_questions(study))

    return cached(study, "doubtful-gold", (_shared_version(study), study.accuracy_threshold), compute)


def _shared_version(study: Study) -> object:
    return revision_of(study), sorted(study.images.filter(gold=True).values_list("pk", flat=True))


def _shared(study: Study) -> dict[str, Any]:
    """The study's own people on the gold images. Only if they give no figure, imported people on what they share."""

    def compute() -> dict[str, Any]:
        images = sorted(_gold(study).values_list("name", flat=True))
        if found := one_against_all(_times(study, imported=False), images):
            return {"agreement": found | {"imported": False}, "images": images}
        responses = _times(study, imported=True)
        if found := one_against_all(responses, images := shared_images(responses)):
            return {"agreement": found | {"imported": True}, "images": images}
        return {"agreement": None, "images": []}

    return cached(study, "agreement", _shared_version(study), compute)


def _times(study: Study, imported: bool) -> pd.DataFrame:
    """The two never share a mean: they did different tasks."""
    responses, is_imported = trusted_responses(study), Q(enrolment__annotator__source=Annotator.Source.IMPORTED)
    return times_frame(responses.filter(is_imported if imported else ~is_imported & Q(image__in=_gold(study))))


def _gold(study: Study) -> QuerySet[Image]:
    return study.images.filter(gold=True).exclude(questions__retired=True)
