"""Scores that were measured elsewhere, such as the paper's VSD_dataset.csv."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from django.db import transaction

from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import activate, save_score_set
from annotation.collecting.revision import revision_of
from annotation.importing.accounting import account_of, listed
from annotation.importing.image_ids import ImageMatcher, forget_unused
from annotation.importing.summary import printable
from annotation.models import Study
from annotation.studies.lookup import find_or_create_study, lock_study
from howhard.errors import HowhardError
from howhard.files.tables import SCORE_COLUMNS, Row, Unread, read_table, score_of
from howhard.files.text import decoding


@dataclass
class ScoreImport:
    score_set: ScoreSet
    is_new: bool
    warnings: list[str]
    account: list[str]
    """Of the file's rows and columns."""


def import_scores(slug: str, path: Path, use: bool = False, encoding: str = "") -> ScoreImport:
    """Stores a file's scores, all or none. A study with no labelled images takes every id, so that they can follow.

    Without `use`, new scores become the active set unless that one was chosen by hand or has more images.
    """
    with decoding(encoding) as notes:
        rows = read_table(path, SCORE_COLUMNS, optional=["simulated"], numeric=["score"], unread=(unread := Unread()))
    with transaction.atomic():
        study = lock_study(find_or_create_study(slug))
        matcher = ImageMatcher(study)
        scores, empty, unknown = _match(rows, matcher)
        if not scores:
            if unknown:
                raise unknown[0].error(matcher.no_match_message(unknown[0].cells["image"]))
            raise HowhardError(f"{path}: the file holds no scores")
        matcher.create_new_images()
        warnings = [
            f"{path}: passed over {len(passed):,} {what}, first on line {passed[0].line} ({passed[0].cells['image']})"
            for passed, what in ((empty, "rows with no score"), (unknown, "rows whose image is not in the study"))
            if passed
        ]
        fingerprint = hashlib.sha256(repr(sorted(scores.items())).encode()).hexdigest()
        earlier = study.score_sets.filter(fingerprint=fingerprint).first()
        score_set = earlier or ScoreSet(
            study=study,
            method=ScoreSet.Method.IMPORTED,
            source=path.name,
            fingerprint=fingerprint,
            simulated=any(row.cells.get("simulated") == "1" for row in rows),  # as our own exports say it
            revision=revision_of(study),
        )
        if not earlier:
            save_score_set(score_set, pd.DataFrame(scores.items(), columns=["image", "score"]))
        active = study.score_sets.active()
        if use or not active or not (earlier or active.chosen or active.counts["images"] > len(scores)):
            activate(score_set)
    passed_over = {
        **unread.rows,
        "with no score": len(empty),
        "whose image is not in the study": len(unknown),
        "with an earlier row's image and score": len(rows) - len(scores) - len(empty) - len(unknown),
    }
    account = [*notes, *account_of(len(scores), passed_over)]
    account += [f"Columns not used: {listed(unread.columns)}."] * bool(unread.columns)
    return ScoreImport(score_set, not earlier, list(map(printable, warnings)), list(map(printable, account)))


@transaction.atomic
def undo_scores(study: Study, number: int) -> str:
    """Deletes an imported set. If it was the active one, the newest of the others takes its place."""
    study = lock_study(study)
    if not (found := study.score_sets.filter(pk=number, method=ScoreSet.Method.IMPORTED).first()):
        raise HowhardError(f"the study {study.slug} has no imported score set {number}")
    if found.stored_models.exists() or found.comparisons.exists():
        raise HowhardError(f"{found} stays, since a model or a comparison rests on it; choose other scores instead")
    said, images = f"Removed {found}.", list(found.scores.values_list("image", flat=True))
    found.delete()
    forget_unused(study, images)
    if found.is_active and (newest := study.score_sets.first()):
        activate(newest)
        said += f" The active one is now {newest}."
    return said


def _match(rows: list[Row], matcher: ImageMatcher) -> tuple[dict[str, float], list[Row], list[Row]]:
    """The scores by image, the rows with no score, and the rows with an unknown image."""
    scores: dict[str, float] = {}
    line_of: dict[str, int] = {}
    empty, unknown = [], []
    for row in rows:
        if (score := score_of(row)) is None:
            empty.append(row)
        elif (name := matcher.match(row)) is None:
            unknown.append(row)
        elif scores.setdefault(name, score) != score:
            raise row.error(f"the image {name} has another score on line {line_of[name]}")
        else:
            line_of[name] = row.line
    return scores, empty, unknown
