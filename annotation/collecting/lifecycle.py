"""A study's states, and who may join in each."""

from django.db import transaction

from annotation.collecting.absence import settle_absent
from annotation.models import Study, Trial, TrialKind
from annotation.studies.lookup import lock_study
from howhard.errors import HowhardError

_NOT_OPEN = {
    "draft": "This study has not started yet.",
    "paused": "This study is paused for now.",
    "closed": "This study has closed.",
}


def launch_problem(study: Study) -> str | None:
    """Why the study cannot be opened to people, if it cannot."""
    if study.simulated:
        return "a simulated study cannot be launched, because real and simulated people never mix"
    if study.showable_images < (needed := study.least_photos):
        return (
            f"the gate needs at least {needed} different photos ({study.practice_questions} for practice, "
            f"{study.qualifying_questions} to qualify and 1 to measure), and the study has {study.showable_images}"
        )
    gold = study.gold_images().filter(questions__retired=False).distinct().count()
    if gold < study.qualifying_questions:
        return f"{study.qualifying_questions} qualifying questions need as many gold images, and the study has {gold}"
    if study.recruiting == Study.Recruiting.SONA and not study.sona_credit_url:
        return "recruiting through SONA needs the study's credit URL"
    return None


@transaction.atomic
def change_state(study: Study, state: str) -> None:
    """A pause turns newcomers away and lets the others finish. Closing gives those still at work their codes."""
    locked = lock_study(study)
    if state == Study.State.OPEN and (problem := launch_problem(locked)):
        raise HowhardError(problem)
    if state not in Study.State.values or state == Study.State.DRAFT:
        raise HowhardError("a study can be launched, paused or closed")
    if state != Study.State.OPEN and locked.state == Study.State.DRAFT:
        raise HowhardError("the study has not been launched")
    study.state = state
    study.save(update_fields=["state"])


def has_open_questions(study: Study) -> bool:
    return study.questions.filter(open_slots__gt=0).exists()


def is_complete(study: Study) -> bool:
    """Every question has its quota of answers, and none of them can still be lost to the gate."""
    if study.adaptive and not study.adaptive_is_over:
        return False
    if has_open_questions(study) or not study.questions.filter(quota__gt=0).exists():
        return False
    holding = Trial.objects.filter(enrolment__study=study, enrolment__present_until__isnull=False)
    holding = holding.filter(question__quota__gt=0).exclude(kind=TrialKind.PRACTICE)
    return not holding.filter(state__in=[Trial.State.LEASED, Trial.State.ANSWERED]).exists()


def refusal(study: Study) -> str | None:
    """What a newcomer is told, if the study cannot take them."""
    if study.simulated:
        reason = "This study is a simulation, so people cannot take part in it."
    elif study.state != Study.State.OPEN:
        reason = _NOT_OPEN[study.state]
    elif has_open_questions(study) or (settle_absent() and has_open_questions(study)):
        return None
    elif is_complete(study):
        reason = "This study has all the answers that it needs. Thank you for your interest."
    else:
        reason = "Other people are working on the last questions, so this study is full for now."
    advice = " Please return your submission on Prolific." if study.recruiting == Study.Recruiting.PROLIFIC else ""
    return reason + advice
