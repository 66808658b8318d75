"""What an import tells the user."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from annotation.copies import count_pictures
from annotation.importing.changes import Comparison
from annotation.importing.class_draw import best_guess_accuracy
from annotation.importing.questions import asked_by_class
from annotation.models import LabelledObject, Study
from annotation.wording import question_text

_CLASSES_LISTED = 30


@dataclass(frozen=True)
class ImportSummary:
    lines: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Counts:
    """A study after an import."""

    images: int
    classes: frozenset[str]
    questions: int
    absent: int
    copies: int
    no_yes: int
    no_no: int
    empty_classes: list[str]
    gold: int | None = None
    """None in a dry run, as is `best_guess`: both follow from the draw."""
    best_guess: float | None = None


def count_study(study: Study) -> Counts:
    images, with_file = study.images.count(), study.images.with_file()
    labelled = study.images.exclude(labels_hash="").count()
    category_ids = list(study.categories.values_list("pk", flat=True))
    empty = study.categories.exclude(Exists(LabelledObject.objects.filter(category=OuterRef("pk"))))
    return Counts(
        images=images,
        classes=frozenset(study.categories.values_list("name", flat=True)),
        questions=study.questions.count(),
        absent=images - with_file.count(),
        copies=with_file.count() - count_pictures(with_file),
        no_yes=labelled - study.questions.filter(true_answer=True).count(),
        no_no=labelled - study.questions.filter(true_answer=False).count(),
        empty_classes=sorted(empty.values_list("name", flat=True)),
        gold=study.images.filter(gold=True).count(),
        best_guess=best_guess_accuracy(asked_by_class(study.questions.filter(image__in=with_file), category_ids)),
    )


def summarise(comparison: Comparison, counts: Counts, added: int, updated: int) -> ImportSummary:
    dataset, class_of = comparison.dataset, comparison.class_of
    is_dry = counts.gold is None
    classes = _some(len(counts.classes), "class")
    totals = f"{_some(counts.images, 'image')}, {classes} and {_some(counts.questions, 'question')}"
    lines = [
        f"Read {dataset.format}: {_some(added, 'image')} {'to add' if is_dry else 'added'}, "
        f"{updated:,} {'to update' if is_dry else 'updated'}.",
        f"The study would have {totals}." if is_dry else f"The study has {totals}; {_gold(counts.gold or 0)}.",
    ]
    if counts.classes:
        # A wrongly guessed encoding shows in the accents, so names that have any come first.
        names = sorted(counts.classes, key=lambda name: (name.isascii(), name))
        lines.append(f"Classes: {_listed(names, _CLASSES_LISTED)}.")
    for count, what in (
        (comparison.moved_to_another_set, "a new image set"),
        (counts.absent, "no file: kept for analysis, never shown"),
        (counts.copies, "the same picture as another, in the same file or a copy: nobody is shown both"),
        (counts.no_yes, "no Yes question, only a No question: no object, or only objects marked difficult"),
        (counts.no_no, "no No question: every class of the study is there"),
    ):
        if count:
            lines.append(f"{_some(count, 'image')} {'has' if count == 1 else 'have'} {what}.")
    if counts.empty_classes:
        lines.append(f"Classes with no object, about which the answer is always No: {_listed(counts.empty_classes)}.")
    if merged := [f"{spelled} as {name}" for spelled, name in class_of.items() if spelled != name]:
        lines.append(f"One class a name, however it is spelled: read {_listed(merged)}.")
    if counts.best_guess:
        lines.append(
            f"Guessing from the class alone would be right {counts.best_guess:.1%} of the time (50% is ideal)."
        )
    if dataset.losses:
        losses = (f"{count:,} {loss.format(s='s' * (count != 1))}" for loss, count in dataset.losses.items())
        lines.append(f"Passed over {', '.join(losses)}. The warnings say which, and why.")
    if is_dry:
        lines.append("This was a dry run: nothing was stored.")
    warnings = [dataset.caution, *_about_numbers(class_of), *_about_other_classes(comparison, counts.classes)]
    warnings += [*dataset.warnings, *dataset.passed_over]
    return ImportSummary(list(map(printable, lines)), [printable(line) for line in warnings if line])


def printable(line: str) -> str:
    """A file's name may hold a line break, a terminal's control codes, or bytes that are no text."""
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def _about_numbers(class_of: dict[str, str]) -> list[str]:
    if not class_of or not all(name.isdecimal() for name in class_of):
        return []
    return [
        f"The classes are numbers, so a question reads: {question_text(min(class_of))} Rename them if they are codes."
    ]


def _about_other_classes(comparison: Comparison, kept: Collection[str]) -> list[str]:
    """A No question may be about any class of the study, whether or not the image's labeller looked for it."""
    earlier, given = comparison.earlier_classes, set(comparison.class_of.values())
    removed = earlier.difference(kept)
    warnings = (
        (
            removed,
            "These labels replace the earlier ones of their images, so the study loses the classes {}. "
            "To keep both, put them into one label file.",
        ),
        (
            earlier - removed - given,
            "These labels lack the study's classes {}. Their images are taken to show none of those, "
            "so No questions may be wrong if nobody looked for them.",
        ),
        (
            given - earlier if earlier - removed else set(),
            "The classes {} are new to the study. Its earlier images are taken to show none of those, "
            "so their new No questions may be wrong if nobody looked for them.",
        ),
    )
    return [text.format(_listed(sorted(names), _CLASSES_LISTED)) for names, text in warnings if names]


def _some(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 'es' if thing.endswith('s') else 's'}"


def _gold(count: int) -> str:
    return f"{_some(count, 'image')} {'is' if count == 1 else 'are'} gold"


def _listed(names: list[str], most: int = 5) -> str:
    shown = ", ".join(f'"{name}"' if "," in name else name for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
