"""A stored model's verdict, from what `head_to_head` has kept. Nothing here runs a model, so a page may ask."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analysis.findings.cache import keep, kept
from analysis.predictors.models import StoredModel
from analysis.predictors.predicting import bundled_hash
from predictor.verdict import BUNDLED_NAME, MIN_PHOTOS, Rival, judge

NOT_TESTED = "it has not been tested on these photos yet"
Entrant = StoredModel | None
"""None is the bundled model."""


def entrants(stored: StoredModel, active: Sequence[StoredModel]) -> tuple[list[Entrant], list[StoredModel]]:
    """The models that decide which photos count, and the study's other ones."""
    rivals: list[Entrant] = [None, *(each for each in active if each != stored)]
    others = stored.study.stored_models.exclude(pk__in=[each.pk for each in (stored, *active)])
    return rivals, list(others.select_related("study").defer("predictions"))


def verdict_of(stored: StoredModel, active: Sequence[StoredModel], files: Sequence[Rival] = ()) -> dict[str, Any]:
    """As `judge` gives it, with each entrant's id as `model`, and whether a test could add to it."""
    rivals, others = entrants(stored, active)
    truth, own = ({row[0]: row[at] for row in stored.test_predictions} for at in (1, 2))
    found = {each: result_of(stored, each) for each in (*rivals, *others)}
    if not (itself := result_of(stored, stored)).problem:
        own = {name: own[name] for name in itself.scores}
    else:  # without its file, nothing says which of its test photos count
        found = {each: replace(rival, problem=itself.problem) for each, rival in found.items()}
    named = {each: replace(rival, name=_name(each, stored, active)) for each, rival in found.items()}
    verdict = judge(truth, own, [*(named[each] for each in rivals), *files], [named[each] for each in others])
    for rows, models in ((verdict["rivals"], rivals), (verdict["others"], others)):
        for row, each in zip(rows, models, strict=False):
            row["model"] = each and each.pk
    return verdict | {"unfinished": len(own) >= MIN_PHOTOS and any(rival.problem for rival in found.values())}


def result_of(stored: StoredModel, entrant: Entrant) -> Rival:
    """The entrant's scores of the stored model's test photos."""
    found = kept(stored.study, *_place(stored, entrant))
    return Rival("", **found) if found else Rival("", problem=NOT_TESTED)


def keep_result(stored: StoredModel, entrant: Entrant, result: Rival) -> None:
    keep(stored.study, *_place(stored, entrant), {"scores": result.scores, "problem": result.problem})


def _place(stored: StoredModel, entrant: Entrant) -> tuple[str, object]:
    file = entrant.file_name if entrant else bundled_hash()
    return f"model-{stored.pk}-beside-{entrant.pk if entrant else 'bundled'}", (stored.file_name, file)


def _name(entrant: Entrant, stored: StoredModel, active: Sequence[StoredModel]) -> str:
    if entrant is None:
        return BUNDLED_NAME
    study = f" of {entrant.study.name}" if entrant.study_id != stored.study_id else ""
    return (
        f"{'the active ' * (entrant in active)}model {entrant.pk}{study}{' (simulated annotators)' * entrant.simulated}"
    )
