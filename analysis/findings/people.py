"""Findings from trusted people's own answers: how they agree, and which labels they contradict."""

from collections import Counter
from typing import Any

import pandas as pd
from django.db.models import QuerySet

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
