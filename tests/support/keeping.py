"""A study with a row in every table that a study can have rows in."""

import csv
import sqlite3
from contextlib import closing

from django.conf import settings
from django.core.files.base import ContentFile

from analysis.concepts.models import StoredDetector
from analysis.concepts.recording import NewClick, record_clicks
from analysis.predictors.models import ActiveModel
from analysis.scores.models import DroppedAnswer
from annotation.collecting.erasure import erase
from annotation.models import Response, ResponseChange, Submission
from annotation.pay.payouts import mark_paid, prepare
from annotation.photos import THUMBNAIL_SIDE, sized_copy
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from howhard.jobs.uploads import store_upload
from tests.support.annotators import ApiAnnotator
from tests.support.backups import contents
from tests.support.hostile import describe_photos
from tests.support.studies import command, make_study

SHORT = {"practice_questions": 1, "qualifying_questions": 3, "answers_per_question": 2}
ON_PROLIFIC = SHORT | {"recruiting": "prolific", "reward": 2, "currency": "GBP"}


def arrive(study, name):
    return ApiAnnotator(study, link={"PROLIFIC_PID": name, "STUDY_ID": "a", "SESSION_ID": f"of-{name}-{study.slug}"})


def full_study(folder, owner, slug="full"):
    """`both` may be in another study too. Those whose ids hold `secret` are in this one alone."""
    study = make_study(slug, images=32, owner=owner, questions_per_person=9, **ON_PROLIFIC)
    for name in ("both", "secret-erased", "secret-paid"):
        arrive(study, name).finish()
    mark_paid(prepare(study, "approve", owner.pk))
    erase(study.enrolments.get(annotator__external_id="secret-erased"))
    arrive(study, "secret-owed").finish()
    prepare(study, "approve", owner.pk)
    person = study.enrolments.get(annotator__external_id="secret-paid")
    person.changes.create(reason="by hand", by=owner)
    published = study.prolific_studies.create(by=owner, places=1, minutes=1, devices=[], spare_budget=0)
    Submission.objects.create(
        prolific_study=published, enrolment=person, round=1, external_id="secret", status="APPROVED"
    )
    study.turned_away.create(how="no_consent", visits=1)
    with (table := folder / "times.csv").open("w", newline="") as stream:
        rows = [("secret-lab", image.name, 600 + 20 * at, 1) for at, image in enumerate(study.images.all())]
        csv.writer(stream).writerows([("annotator", "image", "rt_ms", "correct"), *rows])
    command("import_responses", slug, table)
    imported = Response.objects.filter(enrolment__study=study).last()
    ResponseChange.objects.create(made_by=imported.imported_with, response=imported, before={"rt_ms": 1})
    command("score", slug)
    DroppedAnswer.objects.get_or_create(
        score_set=study.score_sets.active(), response=imported, defaults={"rule": "slow"}
    )
    command("train", slug, "--backbone", "builtin/edges")
    ActiveModel.objects.create(user=owner, model=study.stored_models.get())
    study.comparisons.create(score_set=study.score_sets.active(), settings={}, result={})
    study.experiments.create(kind="localization", settings={}, result="{}")
    study.classifier_results.create(source="a.csv", average_precision={})
    study.findings.get_or_create(name="any")
    _add_clicks(study)
    study.members.add(owner)
    study.viewers.add(owner)
    Job.objects.create(
        subject=study.job_subject, error="secret", arguments={"place": store_upload(ContentFile(b"secret"))}
    )
    Job.objects.create(subject="batch:1", arguments={"study_id": study.pk})
    sized_copy(study.images.last().content_hash, THUMBNAIL_SIDE)
    study.refresh_from_db()
    return study


def _add_clicks(study):
    stream, images = describe_photos(study), list(study.images.order_by("pk"))
    concept = stream.concepts.create(name="cat")
    concept.readings.create(clicks=1, time=study.created_at, support_vectors=1)
    StoredDetector.objects.create(concept=concept, data=b"any")
    record_clicks(stream, [NewClick(str(at), image.pk, ("cat", "dog")[at % 2]) for at, image in enumerate(images[:12])])
    stream.imports.create(file_name="log.csv", clicks=0)
    stream.series.create(name="a", file_name="log.csv", width=1, length=0, marks=b"\0\xff")
    stream.waiting.create(image="later", query="cat", time=study.created_at, count=1, emulated=False, kind="click")
    stream.hidden.create(image=images[0])


def everything():
    """Every row, every stored file, and whose features are cached."""
    cached = set()
    for path in settings.FEATURE_CACHE_DIR.glob("*.sqlite3"):
        with closing(sqlite3.connect(path)) as cache:
            cached.update(cache.execute("SELECT photo FROM arrays"))
    return contents() | {"features": cached, "accounts.tokenbucket": "of this moment, and of no study"}


def run_jobs():
    while job := Job.objects.filter(state="queued").exclude(task="").last():
        run_job(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error
