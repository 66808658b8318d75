"""Background tasks. They take ids, and import the heavy libraries only in the worker that runs them."""

from typing import Any

from django.db.models import Q
from django.dispatch import Signal

from annotation.collecting.revision import revision_of
from annotation.models import Enrolment, Standing, Study
from howhard.jobs.models import Queue
from howhard.jobs.queueing import enqueue, jobs_of
from howhard.jobs.registry import job_task
from howhard.progress import Progress

PREDICTING = "predict_scores"
"""The job of `analysis.collection` that the Scores page also shows."""
scored = Signal()
"""Sent with the `study` before a scoring job ends, for the features that build on its scores."""


@job_task("score", Queue.QUICK)
def score(progress: Progress, study_id: int, version: str = "", **settings: Any) -> dict[str, Any]:
    """Scores a study. A run that nobody asked for has a `version`: the state of the study that it was started for."""
    from analysis.scores.score_sets import follow_answers, score_study

    study = Study.objects.get(pk=study_id)
    progress("Scoring", 0, 2)
    score_set = follow_answers(study) if version else score_study(study, **settings)
    progress("Updating the dashboards", 1, 2)
    scored.send(Study, study=study)
    return {"score_set": score_set.pk}


@job_task("announce_scores", Queue.QUICK)
def announce_scores(progress: Progress, study_id: int) -> None:
    """Apart from an import, which would say "cancelled" of what it has stored if it were stopped in this."""
    scored.send(Study, study=Study.objects.get(pk=study_id))


def score_quiet_studies() -> None:
    """Queues scoring of each study that has filled up or closed, or whose answers changed and has nobody at work."""
    answered = Enrolment.objects.filter(standing=Standing.TRUSTED).values("study")
    for study in Study.objects.filter(pk__in=answered, unfinished_import=None):
        last = study.score_sets.last_measured()
        if last and not last.follows_answers:
            last = study.score_sets.measured().first()
        if (last and not last.is_out_of_date) or not _is_quiet(study, is_scored=bool(last)):
            continue
        version = f"{revision_of(study)} {study.gate_rule}"
        earlier = jobs_of(score, study.job_subject)
        if not earlier.filter(Q(arguments__version=version) | Q(ended_at=None)).exists():  # a failure is not repeated
            enqueue(score, study.job_subject, study_id=study.pk, version=version)


def _is_quiet(study: Study, is_scored: bool) -> bool:
    from annotation.collecting.lifecycle import is_complete

    if is_scored or study.state == Study.State.CLOSED:
        return not study.enrolments.exclude(present_until=None).exists()
    return is_complete(study)
