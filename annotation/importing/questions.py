"""Giving each labelled image its Yes question and its No question."""

import zlib
from collections import defaultdict

import numpy as np
from django.db.models import Count, QuerySet

from annotation.importing.class_draw import Options, draw_classes
from annotation.models import LabelledObject, Question, Study


def make_questions(study: Study) -> int:
    """Adds the questions that are missing, and changes none that exist. Returns how many it added."""
    category_ids = list(study.categories.order_by("name").values_list("pk", flat=True))
    column = {pk: index for index, pk in enumerate(category_ids)}
    present, labelled = defaultdict(set), defaultdict(set)
    objects = LabelledObject.objects.filter(image__study=study)
    for image, category, difficult in objects.values_list("image", "category", "difficult"):
        labelled[image].add(column[category])
        if not difficult:
            present[image].add(column[category])
    existing = set(study.questions.values_list("image", "true_answer"))

    added = []
    rng = np.random.default_rng(zlib.crc32(study.slug.encode()))
    labelled_images = study.images.exclude(labels_hash="").order_by("name")
    # Annotators meet only the images that have a file, so those must be balanced among themselves.
    for group in (labelled_images.with_file(), labelled_images.filter(content_hash="")):
        images = [pk for pk in group.values_list("pk", flat=True) if not {(pk, True), (pk, False)} <= existing]
        options = [
            Options(
                () if (pk, True) in existing else present[pk],
                column.values() if (pk, False) in existing else labelled[pk],
            )
            for pk in images
        ]
        asked = asked_by_class(study.questions.filter(image__in=group), category_ids)
        drawn = draw_classes(options, asked, rng)
        added += [
            Question(
                study=study,
                image_id=pk,
                category_id=category_ids[index],
                true_answer=bool(answer),
                shuffle_key=rng.random(),
            )
            for pk, pair in zip(images, drawn, strict=True)
            for answer, index in enumerate(pair)
            if index >= 0
        ]
    return len(Question.objects.bulk_create(added, batch_size=2000))


def asked_by_class(questions: QuerySet[Question], category_ids: list[int]) -> np.ndarray:
    """A row of counts for No and one for Yes, with a column for each class."""
    column = {pk: index for index, pk in enumerate(category_ids)}
    counts = np.zeros((2, len(category_ids)), dtype=int)
    for answer, category, count in questions.values_list("true_answer", "category").annotate(count=Count("pk")):
        counts[int(answer), column[category]] = count
    return counts
