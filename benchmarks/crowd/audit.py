"""Checks from the raw rows and the people's own notes, with none of the code or the totals that the server keeps."""

import hashlib
from collections import Counter, defaultdict

from django.db.models import Count
from scipy.stats import binom

from analysis.predictors.models import StoredModel
from analysis.scores.models import ScoreSet
from annotation.models import Response, Study, Trial
from benchmarks.crowd.people import Crowd
from benchmarks.timing.processes import RigError
from howhard import storage
from howhard.jobs.models import Job
from predictor.model import Model


def check(holds: object, claim: str) -> None:
    if not holds:
        raise RigError(f"the audit failed: it is not so that {claim}")
    print(f"audit: {claim}")


def audit_answers(study: Study, crowd: Crowd) -> None:
    rows = Response.objects.filter(enrolment__study=study).values_list(
        "enrolment__annotator__external_id", "trial__token", "answer", "rt_ms"
    )
    stored = Counter((name, str(trial), answer == "yes", rt_ms) for name, trial, answer, rt_ms in rows)
    given = Counter(
        (visit.name, trial, *answer) for visit in crowd.visits for trial, answer in visit.acknowledged.items()
    )
    check(given and stored == given, f"the {given.total():,} acknowledged answers are stored once each, and no other")

    handed = Trial.objects.filter(enrolment__study=study).values_list("enrolment", "question__image__content_hash")
    check(len(set(handed)) == len(handed), f"of {len(handed):,} trials, none gave anyone an image twice")
    if received := [(visit.name, picture) for visit in crowd.visits for picture in visit.pictures.values()]:
        check(len(set(received)) == len(received), f"of {len(received):,} pictures sent, none reached anyone twice")


def _is_likelier_careful(answers: list) -> bool:
    right = sum((row.answer == "yes") == row.question__true_answer for row in answers)
    return binom.logpmf(right, len(answers), 0.93) > binom.logpmf(right, len(answers), 0.8)


def audit_quotas(study: Study) -> None:
    """Who is trusted is worked out again, by the default rule."""
    answers = defaultdict(list)
    rows = Response.objects.filter(enrolment__study=study).exclude(kind="practice")
    for row in rows.values_list("enrolment", "question", "answer", "question__true_answer", "surplus", named=True):
        answers[row.enrolment].append(row)
    stopped = set(study.enrolments.filter(ending__how="screened_out").values_list("pk", flat=True))
    trusted = {
        person
        for person, own in answers.items()
        if len(own) >= study.qualifying_questions and _is_likelier_careful(own)
    } - stopped
    marked = set(study.enrolments.filter(standing="trusted").values_list("pk", flat=True))
    check(
        trusted == marked,
        f"the {len(trusted)} trusted people, of {study.enrolments.count()}, are those likelier careful than careless",
    )

    counted = Counter(row.question for person in trusted for row in answers[person] if not row.surplus)
    counts = [counted[question] for question in study.questions.filter(gold=False).values_list("pk", flat=True)]
    surplus = sum(row.surplus for person in trusted for row in answers[person])
    claim = f"each of {len(counts):,} questions has {study.answers_per_question} trusted answers"
    check(set(counts) == {study.answers_per_question}, f"{claim}: {sum(counts):,} in all, beside {surplus} surplus")


def half_written() -> list[str]:
    """The models and score sets that could be served now, and are not whole."""
    sets = ScoreSet.objects.annotate(rows=Count("scores"))
    broken = [
        str(score_set) for score_set in sets if not score_set.rows or score_set.rows != score_set.counts["images"]
    ]
    for name in StoredModel.objects.values_list("file_name", flat=True):
        data = storage.read(name)
        if hashlib.sha256(data).hexdigest() not in name or not Model.from_bytes(data, name).learned_from:
            broken.append(name)
    return broken


def audit_jobs() -> None:
    jobs = list(Job.objects.all())
    causes = Counter(job.error for job in jobs if job.state == Job.State.FAILED)
    done = sum(job.state == Job.State.DONE for job in jobs)
    claim = f"of {len(jobs)} jobs, {done} are done and the others say why they failed: {dict(causes)}"
    check(done + causes.total() == len(jobs) and "" not in causes, claim)
    claim = f"the {StoredModel.objects.count()} models and {ScoreSet.objects.count()} score sets are whole"
    check(not half_written(), claim)
