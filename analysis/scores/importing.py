"""Scores that were measured elsewhere, such as the paper's VSD_dataset.csv."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from django.db import transaction

from analysis.scores.matching import match_scores
from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import activate, write_score_set
from annotation.collecting.revision import revision_of
from annotation.importing.accounting import account_of, listed
from annotation.importing.image_ids import ImageMatcher, add_images
from annotation.importing.unfinished import clear_up, import_lock
from annotation.models import Study, UnfinishedImport
from annotation.studies.lookup import find_or_create_study, find_or_imagine_study, lock_study
from howhard.bulk import write_in_turns
from howhard.errors import HowhardError
from howhard.files.tables import Unread, is_predicted, read_score_rows
from howhard.files.text import decoding, printable


@dataclass
class ScoreImport:
    score_set: ScoreSet
    is_new: bool
    active: ScoreSet
    """The study's, after it."""
    warnings: list[str]
    account: list[str]
    """Of the file's rows and columns."""


def import_scores(slug: str, path: Path, use: bool = False, encoding: str = "", store: bool = True) -> ScoreImport:
    """Stores a file's scores, all or none. A study with no labelled images takes every id, so that they can follow.

    Without `use`, new scores become the active set unless that one was chosen by hand or has more images. Without
    `store`, it only says what would happen.
    """
    with decoding(encoding) as notes:
        rows = read_score_rows(path, unread := Unread())
    predicted, rows = list(filter(is_predicted, rows)), [row for row in rows if not is_predicted(row)]
    if predicted and not rows:
        raise HowhardError(
            f"{path}: these scores are predicted, and imported ones count as people's; "
            f"`howhard score {slug} --method predicted` makes a predicted set"
        )
    with import_lock(slug):
        study = find_or_imagine_study(slug)
        matcher = ImageMatcher(study)
        scores, empty, unknown = match_scores(rows, matcher)
        if not scores:
            if unknown:
                raise unknown[0].error(matcher.no_match_message(unknown[0].cells["image"]))
            raise HowhardError(f"{path}: the file holds no scores")
        fingerprint = hashlib.sha256(repr(sorted(scores.items())).encode()).hexdigest()
        earlier = study.score_sets.filter(fingerprint=fingerprint).first()
        score_set = earlier or ScoreSet(
            method=ScoreSet.Method.IMPORTED,
            source=path.name,
            fingerprint=fingerprint,
            simulated=any(row.cells.get("simulated") == "1" for row in rows),  # as our own exports say it
            counts={"images": len(scores)},
        )
        active = study.score_sets.active()
        if (
            use
            or not active
            or active.is_stand_in
            or not (earlier or active.chosen or active.counts["images"] > len(scores))
        ):
            active = score_set
        if store and not earlier:
            table = pd.DataFrame(scores.items(), columns=["image", "score"])
            write_in_turns(_store(slug, score_set, table, matcher, is_active=active is score_set))
        elif store and active is score_set:
            activate(score_set)
    warnings = [
        f"{path}: passed over {len(passed):,} {what}, first on line {passed[0].line} ({passed[0].cells['image']})"
        for passed, what in (
            (empty, "rows with no score"),
            (unknown, "rows whose image is not in the study"),
            (predicted, "rows with a predicted score"),
        )
        if passed
    ]
    passed_over = {
        **unread.rows,
        "with no score": len(empty),
        "with a predicted score": len(predicted),
        "whose image is not in the study": len(unknown),
        "with an earlier row's image and score": len(rows) - len(scores) - len(empty) - len(unknown),
    }
    account = [*notes, *account_of(len(scores), passed_over)]
    account += [f"Columns not used: {listed(unread.columns)}."] * bool(unread.columns)
    return ScoreImport(score_set, not earlier, active, list(map(printable, warnings)), list(map(printable, account)))


def undo_scores(study: Study, number: int) -> str:
    """Deletes an imported set. If it was the active one, the newest other takes its place, people's first."""
    with import_lock(study.slug):
        if not (found := study.score_sets.filter(pk=number, method=ScoreSet.Method.IMPORTED).first()):
            raise HowhardError(f"the study {study.slug} has no imported score set {number}")
        said, images = f"Removed {found}.", list(found.scores.values_list("image__name", flat=True))
        with transaction.atomic():
            was_active = lock_study(study).score_sets.active() == found
            if found.stored_models.exists() or found.comparisons.exists():
                cause = "a model or a comparison rests on it"
                raise HowhardError(f"{found} stays, since {cause}; choose other scores instead")
            study.score_sets.filter(pk=number).update(is_whole=False, is_active=False)
            UnfinishedImport.objects.create(study=study, images=images)
            if was_active and (newest := study.score_sets.of_people() or study.score_sets.first()):
                activate(newest)
                said += f" The active one is now {newest}."
        clear_up(study)
    return said


def _store(
    slug: str, score_set: ScoreSet, scores: pd.DataFrame, matcher: ImageMatcher, is_active: bool
) -> Iterator[object]:
    score_set.study = study = lock_study(find_or_create_study(slug))
    score_set.revision = revision_of(study)
    unfinished = UnfinishedImport.objects.create(study=study, images=list(matcher.new))
    yield from add_images(study, matcher.new, matcher.known)
    yield from write_score_set(score_set, scores, matcher.known)
    if is_active:
        activate(score_set)
    unfinished.delete()
