"""Adding and changing concepts, and proposing new ones."""

from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from analysis.concepts.forgetting import delete_forgotten_detectors, forget
from analysis.concepts.models import ClickStream, Concept, QueryCount
from analysis.concepts.recording import locked
from analysis.concepts.tasks import describe, keep_index_current, nudge
from howhard.errors import HowhardError
from howhard.jobs.queueing import cancel, jobs_of
from predictor.concepts.relevance import same_words, words_of

MAX_CONCEPTS = 500
FREQUENT = 5
_PROPOSALS = 12
_QUERIES_READ = 2000


def concept_named(stream: ClickStream, query: str) -> Concept | None:
    return next((each for each in stream.concepts.defer("pool", "examples") if each.is_named(query)), None)


def add_concept(stream: ClickStream, name: str, **options: Any) -> Concept:
    """Adds a concept, to learn from every click. `options` are its synonyms, exceptions, criterion and kernel."""
    with transaction.atomic():
        locked(stream)
        if known := concept_named(stream, name):
            raise HowhardError(f"the concept {known.name!r} already stands for {name!r}")
        if stream.concepts.count() >= MAX_CONCEPTS:
            raise HowhardError(f"a study has at most {MAX_CONCEPTS} concepts; remove one first")
        concept = stream.concepts.create(name=name, **options)
    keep_index_current(stream, again=True)
    nudge(stream)
    return concept


def change_concept(concept: Concept, **options: Any) -> None:
    """Changes a concept. Other clicks may now be relevant, so it learns again from the start."""
    with transaction.atomic():
        forget(Concept.objects.filter(pk=concept.pk), **options)
    delete_forgotten_detectors(concept.stream)
    nudge(concept.stream)


def start_afresh(concept: Concept, from_all_clicks: bool = False) -> None:
    """From here on the concept learns only from later clicks, or from all again. The stream keeps every one."""
    with transaction.atomic():
        since = 0 if from_all_clicks else locked(concept.stream).length
        forget(Concept.objects.filter(pk=concept.pk), since=since, offset=since)
    delete_forgotten_detectors(concept.stream)
    nudge(concept.stream)


def prepare_search(stream: ClickStream, backbone: str) -> None:
    """Starts describing the study's photos. Another backbone takes over only once it has described them all."""
    with transaction.atomic():
        current, row = locked(stream), ClickStream.objects.filter(pk=stream.pk)
        if current.index_file_name or stream.concepts.filter(clicks__gt=0).exists():
            row.update(next_backbone="" if backbone == current.backbone else backbone)
        else:
            row.update(backbone=backbone, next_backbone="")
    _describe_anew(stream, stop=backbone != (current.next_backbone or current.backbone))


def set_text_search(stream: ClickStream, model: str) -> None:
    """Turns text search on with this model, or with none off. The cache keeps the photos' vectors for a next time."""
    with transaction.atomic():
        if changed := (current := locked(stream)).text_model != model:
            ClickStream.objects.filter(pk=stream.pk).update(text_model=model, text_file_name="", text_version="")
    if changed and current.text_file_name:
        default_storage.delete(current.text_file_name)
    _describe_anew(stream, stop=changed and bool(current.text_model))


def proposals(stream: ClickStream) -> list[QueryCount]:
    """The most clicked queries that no concept covers. A singular and its plural count as one."""
    concepts, merged = list(stream.concepts.defer("pool", "examples")), list[QueryCount]()
    dismissed = [words_of(text) for text in stream.queries.filter(dismissed=True).values_list("text", flat=True)]
    for query in stream.queries.filter(dismissed=False).order_by("-clicks", "pk")[:_QUERIES_READ]:
        words = words_of(query.text)
        if twin := next((each for each in merged if same_words(words_of(each.text), words)), None):
            twin.clicks += query.clicks
        elif len(merged) < 4 * _PROPOSALS and not (
            any(same_words(other, words) for other in dismissed) or any(each.relevance(query.text) for each in concepts)
        ):
            merged.append(query)
    return sorted((each for each in merged if each.clicks >= FREQUENT), key=lambda each: -each.clicks)[:_PROPOSALS]


def _describe_anew(stream: ClickStream, stop: bool) -> None:
    """Work on what is no longer wanted could take hours, so it is stopped."""
    if stop:
        for job in jobs_of(describe, stream.study.job_subject).filter(ended_at=None):
            cancel(job)
    stream.refresh_from_db()
    keep_index_current(stream, again=True)
