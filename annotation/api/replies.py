"""All that an annotator's browser learns. Gold looks like any other trial, and no true answer is here."""

from functools import lru_cache
from typing import Any
from uuid import UUID

from annotation.models import Study
from annotation.pay.platforms import REWARDED, Completion
from annotation.wording import question_text, spoken_name


def describe_trial(token: UUID, name: str, image_url: str) -> dict[str, Any]:
    """`name` is the class that is asked about."""
    return {"id": str(token), **_wording(name), "image": image_url}


@lru_cache(maxsize=4096)
def _wording(name: str) -> dict[str, str]:
    return {"question": question_text(name), "target": spoken_name(name)}


def describe_reply(
    study: Study,
    stage: str,
    trials: list[dict[str, Any]],
    feedback: dict[UUID, bool],
    answered: int,
    completion: Completion | None,
) -> dict[str, Any]:
    if completion:
        stage = completion.ending if completion.ending in REWARDED else "ended_early"
    return {
        "stage": stage,
        "trials": trials,
        "feedback": [{"trial": token, "was_right": was_right} for token, was_right in feedback.items()],
        "answered": answered,
        "planned": study.practice_questions if stage == "practice" else study.planned_questions,
        "qualifying": study.qualifying_questions,
        "completion": completion and completion._asdict(),
    }
