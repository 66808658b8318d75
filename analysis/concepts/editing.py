"""Adding and changing concepts, and proposing new ones."""

from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction

from analysis.concepts.forgetting import delete_forgotten_detectors, forget
from analysis.concepts.models import ClickStream, Concept, QueryCount
from analysis.concepts.recording import locked
from analysis.concepts.tasks import keep_index_current, nudge
from howhard.errors import HowhardError
from predictor.concepts.relevance import same_words, words_of

MAX_CONCEPTS = 500
FREQUENT = 5
_PROPOSALS = 12
_QUERIES_READ = 2000


def concept_named(stream: ClickStream, query: str) -> Concept | None:
    """The concept with this name, or else one that has it as a synonym."""
    named = (concept for concept in stream.concepts.all() if concept.relevance.is_named(query))
    return max(named, key=lambda concept: same_words(words_of(concept.name), words_of(query)), default=None)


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


def prepare_search(stream: ClickStream, backbone: str) -> None:
    """Starts indexing the study's photos. With another backbone, every detector learns again."""
    with transaction.atomic():
        if (old := locked(stream)).backbone != backbone:
            ClickStream.objects.filter(pk=stream.pk).update(backbone=backbone, index_file_name="", index_version="")
            forget(stream.concepts.all())
            if old.index_file_name:
                transaction.on_commit(lambda: default_storage.delete(old.index_file_name))
    delete_forgotten_detectors(stream)
    stream.refresh_from_db()
    keep_index_current(stream, again=True)


def proposals(stream: ClickStream) -> list[QueryCount]:
    """The most clicked queries that no concept covers. A singular and its plural count as one."""
    concepts, merged = list(stream.concepts.all()), list[QueryCount]()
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
