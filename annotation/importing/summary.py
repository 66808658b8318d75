"""What an import tells the user."""

from dataclasses import dataclass

from annotation.datasets.records import Dataset
from annotation.importing.class_draw import best_guess_accuracy
from annotation.importing.questions import asked_by_class
from annotation.models import Study


@dataclass(frozen=True)
class ImportSummary:
    lines: list[str]
    warnings: list[str]


def summarise(study: Study, dataset: Dataset, added: int, updated: int, passed_over: list[str]) -> ImportSummary:
    images = study.images.count()
    with_file = study.images.with_file()
    absent = images - with_file.count()
    category_ids = list(study.categories.values_list("pk", flat=True))
    lines = [
        f"Read {dataset.format}: {added:,} images added, {updated:,} updated.",
        f"The study has {images:,} images, {len(category_ids):,} classes and {study.questions.count():,} questions; "
        f"{study.images.filter(gold=True).count():,} images are gold.",
    ]
    if absent:
        lines.append(f"{_images_have(absent)} no file: kept for analysis, never shown.")
    if copies := images - absent - with_file.values("content_hash").distinct().count():
        lines.append(f"{_images_have(copies)} the same file as another: nobody is shown both.")
    labelled = study.images.exclude(labels_hash="")
    if no_yes := labelled.exclude(questions__true_answer=True).count():
        lines.append(f"{_images_have(no_yes)} no Yes question: no object, or only objects marked difficult.")
    if no_no := labelled.exclude(questions__true_answer=False).count():
        lines.append(f"{_images_have(no_no)} no No question: every class of the study is there.")
    if guess := best_guess_accuracy(asked_by_class(study.questions.filter(image__in=with_file), category_ids)):
        lines.append(f"Guessing from the class alone would be right {guess:.1%} of the time (50% is ideal).")
    if passed_over:
        lines.append(f"Passed over: {len(passed_over):,}. The warnings say why.")
    return ImportSummary(lines, [dataset.caution, *passed_over] if dataset.caution else passed_over)


def _images_have(count: int) -> str:
    return "1 image has" if count == 1 else f"{count:,} images have"
