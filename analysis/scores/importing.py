"""Scores that were measured elsewhere, such as the paper's VSD_dataset.csv."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from django.db import transaction

from analysis.scores.models import ScoreSet
from analysis.scores.score_sets import activate, save_score_set
from annotation.collecting.revision import revision_of
from annotation.importing.image_ids import ImageMatcher
from annotation.studies.lookup import find_or_create_study, lock_study
from howhard.errors import HowhardError
from howhard.files.tables import SCORE_COLUMNS, Row, read_table


@dataclass
class ScoreImport:
    score_set: ScoreSet
    is_new: bool
    warnings: list[str] = field(default_factory=list)


def import_scores(slug: str, path: Path, use: bool = False) -> ScoreImport:
    """Stores a file's scores, all or none. A study with no labelled images takes every id, so that they can follow.

    Without `use`, new scores become the active set unless that one was chosen by hand or has more images.
    """
    rows = read_table(path, SCORE_COLUMNS, optional=["simulated"], numeric=["score"])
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
        return ScoreImport(score_set, not earlier, warnings)


def _match(rows: list[Row], matcher: ImageMatcher) -> tuple[dict[str, float], list[Row], list[Row]]:
    """The scores by image, the rows with no score, and the rows with an unknown image."""
    scores: dict[str, float] = {}
    line_of: dict[str, int] = {}
    empty, unknown = [], []
    for row in rows:
        if (score := row.number("score")) is None:
            empty.append(row)
        elif (name := matcher.match(row)) is None:
            unknown.append(row)
        elif scores.setdefault(name, score) != score:
            raise row.error(f"the image {name} has another score on line {line_of[name]}")
        else:
            line_of[name] = row.line
    return scores, empty, unknown
