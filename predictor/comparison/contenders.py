"""The rows of the table: the baselines, the steps of the paper's recipe, and any other learner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.comparison.rows import Row, regressed_row
from predictor.copies import count_known
from predictor.learning import Learner, ScoredPhoto, TrainingData
from predictor.paper_recipe.backbones import short_name
from predictor.paper_recipe.crops import Crops
from predictor.paper_recipe.extraction import level_features
from predictor.paper_recipe.products import add_products, normalised
from predictor.splits import Split
from predictor.training import raw_scores

BASELINES, RECIPE, LEARNERS = "Baselines", "The paper's recipe", "howhard's models"
MEASURE_LABELS = {
    "area": "Image area",
    "file_size": "File size",
    "objectness": "Objectness (Edge Boxes)",
    "edges": "Edge strength (Canny)",
    "segments": "Segments (Felzenszwalb)",
}


@dataclass(frozen=True)
class Contender:
    key: str
    label: str
    learn: Learner
    across_classes: bool = True
    """Whether it is worth training a second time, for the test across classes."""


class Step(NamedTuple):
    """The features after one step of the ablation."""

    key: str
    label: str
    gram: np.ndarray


def baseline_rows(measures: dict[str, np.ndarray], scores: np.ndarray, split: Split, seed: int) -> Iterator[Row]:
    rng = np.random.default_rng(seed)
    drawn = (rng.choice(scores[split.train], len(part)) for part in (split.validation, split.test))
    yield Row("random", "Random scores", BASELINES, next(drawn), next(drawn))
    for key, values in measures.items():
        yield Row(key, MEASURE_LABELS[key], BASELINES, values[split.validation], values[split.test])
    yield combination_row(measures, scores, split)


def combination_row(measures: dict[str, np.ndarray], scores: np.ndarray, split: Split) -> Row:
    """A line over the measures' logarithms, standardised on the training photos: all five have long tails."""
    logs = np.log1p(np.column_stack(list(measures.values())))
    spread = logs[split.train].std(axis=0)
    standard = (logs - logs[split.train].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)
    return regressed_row("combination", "All five + nu-SVR", BASELINES, standard @ standard.T, scores, split)


def recipe_steps(
    photos: Sequence[ScoredPhoto], backbones: Sequence[BackboneSpec], crops: Crops, template: TrainingData
) -> Iterator[Step]:
    """The ablation: each backbone on the whole photo, then with the pyramid, then the flip; last, the two joined."""
    stages = {"svr": replace(crops, pyramid=False, flip=False)}
    if crops.pyramid:
        stages["pyramid"] = replace(crops, flip=False)
    if crops.flip:
        stages["flip" if crops.pyramid else "flip_only"] = crops
    joined = np.zeros((len(photos), len(photos)), np.float32)
    for place, backbone in zip(("first", "second"), backbones, strict=False):
        products, added = np.zeros_like(joined), 0
        for key, stage in stages.items():
            for level in stage.levels[added:]:
                features = level_features(
                    photos, backbone, level, crops.decode_at, template.cache_dir, template.device, template.progress
                )
                add_products(products, features)
            added = len(stage.levels)
            yield Step(f"{place}.{key}", short_name(backbone) + _additions(stage), normalised(products))
        joined += normalised(products) / len(backbones)
    if len(backbones) > 1:
        yield Step("joined" if crops.pyramid and crops.flip else "joined_partly", f"Both{_additions(crops)}", joined)


def learner_row(contender: Contender, photos: Sequence[ScoredPhoto], split: Split, template: TrainingData) -> Row:
    """A learner's row. It is given no test photo."""
    train, validation, test = ([photos[at] for at in part] for part in split)
    fit = contender.learn(replace(template, train=train, validation=validation).holding_out(test))
    if known_already := count_known(fit.inherited, fit.inherited_appearances, test):
        raise HowhardError(f"{contender.label} started from a model that learned from {known_already} test photos")
    raw = raw_scores(fit, test, template.device, template.progress)
    details = {"backbone": fit.backbone, "regressor": fit.details["regressor"]}
    return Row(contender.key, contender.label, LEARNERS, fit.validation_raw, raw, details, fit.train_raw)


def _additions(crops: Crops) -> str:
    return " + pyramid" * crops.pyramid + " + flip" * crops.flip
