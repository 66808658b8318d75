"""Findings from trusted people's own answers: how they agree, and which labels they contradict."""

from typing import Any

import pandas as pd
from django.db.models import Count, F, Q, QuerySet

from analysis.findings.cache import cached
from analysis.frames import times_frame, trusted_responses
from analysis.freshness import answers_version
from analysis.models import StoredModel
from analysis.stats.agreement import MIN_IMAGES, complete_times, one_against_all, shared_images
from annotation.collecting.gold_editing import gold_questions
from annotation.models import Annotator, Image, Study
from predictor.metrics import rank_agreement

LEAST_FAILURES = 2


def agreement(study: Study) -> dict[str, Any] | None:
    """Table 1."""
    return _shared(study)["agreement"]


def shared_image_names(study: Study) -> list[str]:
    return _shared(study)["images"]


def predictor_beside_people(study: Study, stored: StoredModel) -> dict[str, Any] | None:
    """Both against the people's mean time, on the shared images that the model did not learn from."""

    def compute() -> dict[str, Any] | None:
        shared = shared_image_names(study)
        tested = {name: predicted for name, _, predicted, _ in stored.test_predictions}
        images = [name for name in shared if name in tested]
        if len(images) < MIN_IMAGES:
            return None
        responses = _shared_times(study)
        people = one_against_all(responses, images)
        if not (people and people["leave_one_out"]):
            return None
        model = rank_agreement([tested[name] for name in images], complete_times(responses, images).mean())
        return {
            "images": len(images),
            "annotators": people["annotators"],
            "model": model,
            "people": people["leave_one_out"],
        }

    return cached(study, "beside-people", (stored.pk, _shared_version(study)), compute)


def doubtful_labels(study: Study) -> list[dict[str, Any]]:
    """The questions that most of their trusted answers got wrong, the worst first. Imported answers go by image."""

    def compute() -> list[dict[str, Any]]:
        failed = Q(correct=False)
        groups = (
            trusted_responses(study)
            .filter(rt_ms__isnull=False, image__in=trusted_responses(study).filter(failed).values("image"))
            .values("image_id", "question_id", "true_answer")
            .annotate(answers=Count("pk"), wrong=Count("pk", filter=failed))
            .filter(wrong__gte=LEAST_FAILURES, answers__lt=2 * F("wrong"))
            .annotate(name=F("image__name"), category=F("question__category__name"), file=F("image__content_hash"))
            .order_by()
        )
        return sorted(map(dict, groups), key=lambda row: (-row["wrong"] / row["answers"], -row["wrong"], row["name"]))

    return cached(study, "doubtful-labels", answers_version(study), compute)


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
    return answers_version(study), sorted(study.images.filter(gold=True).values_list("pk", flat=True))


def _shared(study: Study) -> dict[str, Any]:
    """The gold images, or, where people were imported and so have not met those, the images that they share."""

    def compute() -> dict[str, Any]:
        responses = _shared_times(study)
        images = (
            shared_images(responses) if _has_imported(study) else sorted(_gold(study).values_list("name", flat=True))
        )
        found = one_against_all(responses, images)
        return {"agreement": found, "images": images if found else []}

    return cached(study, "agreement", _shared_version(study), compute)


def _shared_times(study: Study) -> pd.DataFrame:
    responses = trusted_responses(study)
    return times_frame(responses if _has_imported(study) else responses.filter(image__in=_gold(study)))


def _gold(study: Study) -> QuerySet[Image]:
    return study.images.filter(gold=True).exclude(questions__retired=True)


def _has_imported(study: Study) -> bool:
    return study.enrolments.filter(annotator__source=Annotator.Source.IMPORTED).exists()
