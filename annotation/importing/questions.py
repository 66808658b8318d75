"""Giving each labelled image its Yes question and its No question."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from django.db.models import Count, QuerySet

from annotation.collecting.truths import UNSETTLED
from annotation.importing.class_draw import NO, YES, Options, draw_classes
from annotation.models import LabelledObject, Question, Source, Study
from annotation.wording import classes_within
from howhard.bulk import insert_rows

_BOTH = (1 << NO) | (1 << YES)
KnownAbsent = Mapping[str, frozenset[str]]
"""By an image's name: the classes that its labeller looked for."""


class Drawn(NamedTuple):
    """Questions that are not stored yet, and the state of the study that they were drawn for."""

    state: tuple[int, int]
    rows: np.ndarray
    """Image, class and expected answer."""
    shuffle_keys: np.ndarray


def draw_questions(study: Study, known_absent: KnownAbsent) -> Drawn:
    """The questions that are missing. A No is about a class that is known to be absent, where there is one."""
    state = _state_of(study)
    pk_of = dict(study.categories.order_by("name").values_list("name", "pk"))
    category_ids = list(pk_of.values())
    parts_of = {pk_of[name]: [pk_of[part] for part in parts] for name, parts in classes_within(pk_of).items()}
    column = {pk: index for index, pk in enumerate(category_ids)}
    has: Counter[int] = Counter()
    for image, answer in study.questions.values_list("image", "expected_answer").iterator():
        has[image] |= 1 << answer

    @cache  # images share the few combinations that there are
    def options(classes: Options, answers: int, looked_for: frozenset[str]) -> Options:
        with_parts = {part for pk in classes.labelled for part in (pk, *parts_of.get(pk, ()))}
        present, labelled = (
            [column[pk] for pk in pks if pk in column] for pks in (classes.clearly_present, with_parts)
        )
        known = {column[pk_of[name]] for name in looked_for if name in pk_of}
        only = sorted(known.difference(labelled)) if len(known) < len(column) and not answers & 1 << NO else ()
        return Options(
            () if answers & 1 << YES else present, range(len(column)) if answers & 1 << NO else labelled, only
        )

    classes_of = {pk: classes for pk, classes in classes_by_image(study) if has[pk] != _BOTH}
    rows, keys = [], []
    rng = np.random.default_rng(zlib.crc32(study.slug.encode()))
    labelled = study.images.exclude(labels_hash="").order_by("name")
    # Annotators meet only the images that have a file, so those must be balanced among themselves.
    for group in (labelled.with_file(), labelled.filter(content_hash="")):
        images = {
            pk: known_absent.get(name, frozenset())
            for pk, name in group.values_list("pk", "name").iterator()
            if has[pk] != _BOTH
        }
        asked = asked_by_class(study.questions.filter(image__in=group), category_ids)
        drawn = draw_classes(
            [options(classes_of.get(pk, Options((), ())), has[pk], images[pk]) for pk in images], asked, rng
        )
        at, answers = np.nonzero(drawn >= 0)
        classes = np.array(category_ids, dtype=int)[drawn[at, answers]]
        rows.append(np.column_stack([np.array(list(images), dtype=int)[at], classes, answers]))
        keys.append(rng.random(len(at)))
    return Drawn(state, np.concatenate(rows), np.concatenate(keys))


def store_questions(study: Study, drawn: Drawn, known_absent: KnownAbsent) -> int:
    if drawn.state != _state_of(study):  # another import came between
        drawn = draw_questions(study, known_absent)
    image_names, class_names = (dict(rows.values_list("pk", "name")) for rows in (study.images, study.categories))

    def row(drawn_row: np.ndarray, key: float) -> tuple:
        image, category, answer = drawn_row.tolist()
        is_given = answer == YES or class_names[category] in known_absent.get(image_names[image], ())
        return study.pk, image, category, bool(answer), bool(answer), Source.GIVEN if is_given else Source.ASSUMED, key

    fields = ("study", "image", "category", "expected_answer", "true_answer", "source", "shuffle_key")
    return insert_rows(Question, fields, map(row, drawn.rows, map(float, drawn.shuffle_keys)))


def now_given(study: Study, known_absent: KnownAbsent) -> list[int]:
    """The assumed or crowd-decided Nos that fuller labels bear out. Those that they contradict are retired by now."""
    assumed = study.questions.filter(source__in=UNSETTLED, true_answer=False, retired=False).values_list(
        "pk", "image__name", "category__name"
    )
    return [pk for pk, image, name in assumed.iterator() if name in known_absent.get(image, ())]


def classes_by_image(study: Study) -> Iterator[tuple[int, Options]]:
    """Each image that has objects, with the ids of its classes."""
    objects = LabelledObject.objects.filter(image__study=study).order_by("image")
    for image, group in groupby(objects.values_list("image", "category", "difficult").iterator(), itemgetter(0)):
        rows = list(group)
        present = frozenset(category for _, category, difficult in rows if not difficult)
        yield image, Options(present, frozenset(category for _, category, _ in rows))


def _state_of(study: Study) -> tuple[int, int]:
    return Study.objects.values_list("labels_version", flat=True).get(pk=study.pk), study.questions.count()


def asked_by_class(questions: QuerySet[Question], category_ids: list[int]) -> np.ndarray:
    """A row of counts for No and one for Yes, with a column for each class."""
    column = {pk: index for index, pk in enumerate(category_ids)}
    counts = np.zeros((2, len(category_ids)), dtype=int)
    for answer, category, count in questions.values_list("expected_answer", "category").annotate(count=Count("pk")):
        if category in column:  # or another import has just added it
            counts[int(answer), column[category]] = count
    return counts
