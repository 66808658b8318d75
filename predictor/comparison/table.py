"""The whole comparison, as JSON values. Every method gets the same split, and is tuned on validation photos only."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from howhard.progress import Progress, silent
from predictor.baselines.measures import MEASURES, measure_photos
from predictor.comparison.across_classes import MIN_A_SIDE, split_across_classes
from predictor.comparison.contenders import RECIPE, Contender, baseline_rows, combination_row, learner_row, recipe_steps
from predictor.comparison.published import NEAR_COMPARISON, published
from predictor.comparison.rows import Row, regressed_row
from predictor.copies import one_of_each_cluster, recognised
from predictor.learning import ScoredPhoto, TrainingData
from predictor.metrics import kendall_tau, mean_squared_error, tau_gain
from predictor.paper_recipe.backbones import pin_backbones
from predictor.paper_recipe.crops import Crops
from predictor.paper_recipe.products import check_size
from predictor.requirements import MIN_COMPARED
from predictor.splits import Split, split_by_key

TOO_FEW_FOR_CLASSES = (
    f"It needs two sets of classes with at least {MIN_A_SIDE} photos each that hold none of the other."
)


def compare(
    photos: Sequence[ScoredPhoto],
    classes: Mapping[str, Collection[str]],
    cache_dir: Path,
    *,
    backbones: Sequence[str] = (),
    crops: Crops = Crops(),  # noqa: B008 (it is frozen)
    contenders: Sequence[Contender] = (),
    measured_on_people: bool = True,
    device: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The comparison table, as JSON values. `classes` gives the classes in each photo, by its name."""
    check_size(len(photos))
    photos = recognised(photos, cache_dir, progress)
    scores = np.array([photo.score for photo in photos])
    _check(photos, scores, seed)
    progress("Finding the backbones", 0, 1)
    pinned = pin_backbones(backbones)
    template = TrainingData((), (), cache_dir, device=device, seed=seed, progress=progress)
    split = split_by_key([photo.cluster for photo in photos], seed)
    class_split, across = split_across_classes(photos, classes, seed)

    # The networks go first: a wrong backbone or device should not show only after all the baselines are measured.
    recipe: list[Row] = []
    for step in recipe_steps(photos, pinned, crops, template):
        progress(f"Tuning {step.label}", 0, 1)
        if not recipe:
            recipe.append(regressed_row("first.krr", f"{step.label} + KRR", RECIPE, step.gram, scores, split, "krr"))
        recipe.append(regressed_row(step.key, f"{step.label} + nu-SVR", RECIPE, step.gram, scores, split))
    measures = dict(zip(MEASURES, measure_photos(photos, cache_dir, progress).T, strict=True))
    progress("Combining the baselines", 0, 1)
    baselines = list(baseline_rows(measures, scores, split, seed))
    learners = [learner_row(contender, photos, split, template) for contender in contenders]

    beside_paper = measured_on_people and across["papers_split"]
    if class_split:
        progress("Testing across classes", 0, 1)
        rows = [
            combination_row(measures, scores, class_split),
            regressed_row("recipe", recipe[-1].label, RECIPE, step.gram, scores, class_split),
            *(learner_row(each, photos, class_split, template) for each in contenders if each.across_classes),
        ]
        across |= _section(rows, photos, scores, class_split, beside_paper, across_classes=True)
    else:
        across |= {"rows": [], "why_not": TOO_FEW_FOR_CLASSES}
    progress("Drawing the intervals", 0, 1)
    once = one_of_each_cluster([photos[at] for at in split.test])
    return {
        "settings": {
            "backbones": [{"name": each.backbone, "revision": each.revision} for each in pinned],
            **asdict(crops),
            "seed": seed,
        },
        "one_scale": True,  # 0.1.0 scaled only the learners' rows
        "paper_note": NEAR_COMPARISON if beside_paper else None,
        **_section([*baselines, *recipe, *learners], photos, scores, split, beside_paper),
        "gains": [
            {"change": change, "from": before.label, "to": after.label}
            | tau_gain(after.test[once], before.test[once], scores[split.test[once]])
            for change, before, after in _changes(baselines, recipe, learners, scores[split.validation])
        ],
        "across_classes": across,
    }


def _check(photos: Sequence[ScoredPhoto], scores: np.ndarray, seed: int) -> None:
    if (count := len({photo.group for photo in photos})) < MIN_COMPARED:
        raise HowhardError(
            f"a comparison needs at least {MIN_COMPARED} different scored photos with a file; found {count}"
        )
    if np.ptp(scores) == 0:
        raise HowhardError("every photo has the same score, so there is nothing to predict")
    if seed < 0:
        raise HowhardError(f"the seed must be 0 or more, not {seed}")


def _section(
    rows: Sequence[Row],
    photos: Sequence[ScoredPhoto],
    scores: np.ndarray,
    split: Split,
    beside_paper: bool,
    across_classes: bool = False,
) -> dict[str, Any]:
    once = one_of_each_cluster([photos[at] for at in split.test])
    counted = split._replace(test=split.test[once])
    return {
        "photos": {part: len(places) for part, places in split._asdict().items()},
        "mse_of_the_mean": mean_squared_error(scores[counted.test], scores[split.learning].mean()),
        "rows": [
            replace(row, test=row.test[once]).figures(scores, counted)
            | {"paper": published(row.key, across_classes) if beside_paper else None}
            for row in rows
        ],
        "split": {part: [photos[at].name for at in places] for part, places in split._asdict().items()},
    }


def _changes(
    baselines: list[Row], recipe: list[Row], learners: list[Row], validation_scores: np.ndarray
) -> Iterator[tuple[str, Row, Row]]:
    """The steps that the paper argues from, each as the rows before and after it. Validation picks any best row."""

    def best(rows: Sequence[Row]) -> Row:
        return max(rows, key=lambda row: kendall_tau(row.validation, validation_scores) or 0.0)

    krr, *tuned = recipe
    first, second = ([row for row in tuned if row.key.startswith(place)] for place in ("first.", "second."))
    yield "Combining the baselines", best(baselines[1:-1]), baselines[-1]
    yield "A network's features", baselines[-1], first[0]
    yield "nu-SVR for KRR", krr, first[0]
    for rows in (first, second):
        for before, after in pairwise(rows):
            yield "The pyramid" if after.key.endswith("pyramid") else "The flip", before, after
    if second:
        yield "The second backbone", first[-1], second[-1]
        yield "Joining the backbones", best([first[-1], second[-1]]), tuned[-1]
    for row in learners:
        yield row.label, best(recipe), row
