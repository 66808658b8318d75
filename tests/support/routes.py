"""Every route, who may open it, and how to fill in its address."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from django.urls import URLResolver, get_resolver

from analysis.batches.adding import Arrival, add_photos
from analysis.batches.changes import batch_of
from analysis.concepts.logs.undoing import log_imports_of
from analysis.reports import tables
from analysis.scores import exports
from howhard.accounts.first_admin import setup_path
from howhard.jobs.models import Job
from tests.support.annotators import ApiAnnotator
from tests.support.datasets import encoded, picture

ANYONE, ANNOTATOR, RESEARCHER, STUDY = "anyone", "an annotator", "any researcher", "the study's researchers"
BATCH = "the batch's owner"


class Route(NamedTuple):
    audience: str
    row: str | Callable | None = None
    """What its `pk` or `token` names: one of the study's relations, or a function of the study."""
    kinds: tuple[str, ...] = ("",)
    body: Callable | None = None
    """For a route whose JSON names the study."""


def _refused_evaluation(study):
    arguments = {"files": {"predictions": [study.name, "gone"]}, "options": {}}
    described = {"arguments": arguments, "state": Job.State.FAILED, "error": study.name, "ended_at": study.created_at}
    return Job.objects.get_or_create(described, task="evaluate", subject=study.job_subject, started_by=study.owner)[
        0
    ].pk


def photo_in_the_owners_batch(study):
    data = encoded(picture(0))
    add_photos(batch := batch_of(study.owner), [Arrival("a.jpg", len(data), partial(io.BytesIO, data))])
    return batch.photos.get().pk


ROUTES = {
    "login": Route(ANYONE),
    "logout": Route(RESEARCHER),
    "setup": Route(ANYONE, lambda study: (setup_path() or "/setup/used/").split("/")[2]),
    "healthz": Route(ANYONE),
    "api": Route(ANYONE),
    "api-schema": Route(ANYONE),
    "participate": Route(ANYONE),  # where the key was emptied
    "participate-by-key": Route(ANYONE),
    "api-enrol": Route(ANYONE),
    "trial-image": Route(ANYONE, lambda study: ApiAnnotator(study).trials[0]),  # by a token that only its annotator has
    "api-trials": Route(ANNOTATOR),
    "studies": Route(RESEARCHER),
    "new-study": Route(RESEARCHER),
    "account": Route(RESEARCHER),
    "change-password": Route(RESEARCHER),
    "predict": Route(RESEARCHER),
    "batch-add": Route(RESEARCHER),
    "batch-change": Route(RESEARCHER),
    "batch-scores": Route(RESEARCHER),
    "batch-levels": Route(RESEARCHER),
    "batch-report": Route(RESEARCHER),
    "batch-study": Route(RESEARCHER),
    "batch-thumbnail": Route(BATCH, photo_in_the_owners_batch),
    "batch-remove": Route(BATCH, photo_in_the_owners_batch),
    "api-predict": Route(RESEARCHER),
    "evaluate": Route(RESEARCHER),
    "evaluation": Route(STUDY, _refused_evaluation),
    "study": Route(STUDY),
    "options": Route(STUDY),
    "planner": Route(STUDY),
    "set-state": Route(STUDY),
    "preview": Route(STUDY),
    "api-preview": Route(STUDY),
    "images": Route(STUDY),
    "settle-zip": Route(STUDY),
    "edit-gold": Route(STUDY),
    "retire-question": Route(STUDY, "questions"),
    "confirm-question": Route(STUDY, "questions"),
    "photo": Route(STUDY, "images"),
    "thumbnail": Route(STUDY, "images"),
    "annotators": Route(STUDY),
    "annotator": Route(STUDY, "enrolments"),
    "erase-annotator": Route(STUDY, "enrolments"),
    "state-payment": Route(STUDY, "enrolments"),
    "further-round": Route(STUDY),
    "payments": Route(STUDY),
    "payment-list": Route(STUDY, kinds=("everyone", "approve", "bonuses", "direct")),
    "prepare-list": Route(STUDY),
    "payout": Route(STUDY, "payouts"),
    "earlier-payments": Route(STUDY),
    "correct-reward": Route(STUDY),
    "prolific": Route(STUDY),
    "prolific-token": Route(STUDY),
    "prolific-publish": Route(STUDY),
    "prolific-read": Route(STUDY),
    "prolific-approve": Route(STUDY),
    "price-bonuses": Route(STUDY),
    "pay-bonuses": Route(STUDY, "payouts"),
    "scores": Route(STUDY),
    "predict-scores": Route(STUDY),
    "api-predict-scores": Route(STUDY),
    "budget": Route(STUDY),
    "choose-scores": Route(STUDY, "score_sets"),
    "imports": Route(STUDY),
    "settle-upload": Route(STUDY),
    "undo-responses": Route(STUDY, "response_imports"),
    "undo-scores": Route(STUDY, "score_sets"),
    "undo-clicks": Route(STUDY, lambda study: log_imports_of(study).values_list("pk", flat=True).first()),
    "inspect": Route(STUDY),
    "inspection-report": Route(STUDY),
    "inspection-levels": Route(STUDY),
    "cleaning": Route(STUDY),
    "gallery": Route(STUDY),
    "image": Route(STUDY, "images"),
    "baselines": Route(STUDY, "images"),
    "agreement": Route(STUDY),
    "properties": Route(STUDY),
    "classes": Route(STUDY),
    "upload-precisions": Route(STUDY),
    "labels": Route(STUDY),
    "predictor": Route(STUDY, "stored_models"),
    "activate-model": Route(STUDY, "stored_models"),
    "head-to-head": Route(STUDY, "stored_models"),
    "model-file": Route(STUDY, "stored_models"),
    "comparison": Route(STUDY, "comparisons"),
    "comparison-file": Route(STUDY, "comparisons", ("csv", "json")),
    "experiments": Route(STUDY),
    "experiment-run": Route(STUDY, "experiments"),
    "experiment-file": Route(STUDY, "experiments", ("result", "coco")),
    "export": Route(STUDY, kinds=(*exports.KINDS, "clicks", *tables.NAMES)),
    "report": Route(STUDY),
    "api-job": Route(STUDY, lambda study: Job.objects.get_or_create(subject=study.job_subject, task="")[0].pk),
    "api-responses": Route(STUDY),
    "api-scores": Route(STUDY),
    "api-report": Route(STUDY),
    "api-report-page": Route(STUDY),
    "search": Route(STUDY),
    "search-click": Route(STUDY),
    "prepare-search": Route(STUDY),
    "text-search": Route(STUDY),
    "ranking-csv": Route(STUDY),
    "search-detector": Route(STUDY),
    "concepts": Route(STUDY),
    "concept": Route(STUDY, lambda study: study.click_stream.concepts.values_list("pk", flat=True).first()),
    "dismiss-proposal": Route(STUDY, lambda study: study.click_stream.queries.values_list("pk", flat=True).first()),
    "api-search": Route(STUDY),
    "api-rerank": Route(STUDY),
    "api-concepts": Route(STUDY),
    "api-concept": Route(STUDY, lambda study: study.click_stream.concepts.values_list("pk", flat=True).first()),
    "api-photos": Route(STUDY),
    "api-photo": Route(STUDY, lambda study: quote(study.images.first().name)),
    "api-describe": Route(STUDY),
    "api-clicks": Route(STUDY, body=lambda study: {"study": study.slug, "query": "cat", "image": "any"}),
}


def routes(of_admin=False, patterns=None, prefix="/"):
    """The name and the pattern of each, either of the admin site or of all the rest."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(of_admin, entry.url_patterns, pattern)
        elif pattern.startswith("/admin/") == of_admin:
            yield entry.name, pattern


def addresses(study, *audiences):
    """A name and a path for each route, but none for a kind of row that the study lacks."""
    unused_link = "participate" if study.link_key else "participate-by-key"
    for name, pattern in routes():
        audience, row, kinds, _ = ROUTES[name]
        if (audiences and audience not in audiences) or name == unused_link:
            continue
        key = row(study) if callable(row) else row and getattr(study, row).values_list("pk", flat=True).first()
        if key or not (row and re.search(":(pk|token)>", pattern)):
            template = re.sub(r"<\w+:(\w+)>", r"{\1}", pattern)
            parts = {"slug": study.slug, "link_key": study.link_key, "pk": key, "token": key, "image": key}
            yield from ((name, template.format(**parts, kind=kind)) for kind in kinds)
