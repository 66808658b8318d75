"""The paper's recipe as a learner. Importing this does not import torch.

Its options are the fields of `Crops`, and `regressor`. Two backbones are normalised apart and then joined, so that the
one with larger activations does not drown the other. As in the paper, the validation photos only choose the setting.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from functools import partial
from typing import Any

import numpy as np

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.kernel_regressors import REGRESSORS, Regressor, fit_tuned
from predictor.learning import Fit, ScoredPhoto, TrainingData
from predictor.paper_recipe.backbones import pin_backbones
from predictor.paper_recipe.crops import Crops
from predictor.paper_recipe.extraction import level_features
from predictor.paper_recipe.products import add_products, check_size, lengths, normalised
from predictor.paper_recipe.scorer import CropScorer, joined

OPTIONS = ("regressor", *(field.name for field in fields(Crops)))
_PHOTOS_AT_ONCE = 512


def learn(data: TrainingData) -> Fit:
    crops, regressor = _read_options(data.options)
    if len(data.train) < 2 or len(data.validation) < 2:
        raise HowhardError("the paper's recipe needs at least 2 photos to train on and 2 to validate on")
    photos = [*data.train, *data.validation]
    check_size(len(photos))
    backbones = pin_backbones(data.backbones)
    train, validation = np.split(np.arange(len(photos)), [len(data.train)])

    gram, norms = np.zeros((len(photos), len(photos)), np.float32), []
    for backbone in backbones:
        products = np.zeros_like(gram)
        for features in _levels(photos, backbone, crops, data):
            add_products(products, features)
        gram += normalised(products) / len(backbones)
        norms.append(lengths(products)[train])
    data.progress(f"Tuning {regressor.label}", 0, 1)
    fit = fit_tuned(regressor, gram, np.array([photo.score for photo in photos]), train, validation)

    weights, usual = [], np.zeros(crops.count)
    for backbone, norm in zip(backbones, norms, strict=True):
        shares = np.stack([fit.coefficients / len(backbones), np.full(len(train), 1 / len(train))]) / norm
        sums = np.hstack([_weighted(shares, features) for features in _levels(data.train, backbone, crops, data)])
        direction, average = sums.reshape(2, crops.count, -1)
        weights.append(direction.astype(np.float32))
        usual += (direction * average).sum(axis=1)
    scorer = CropScorer(backbones, crops, tuple(weights), fit.intercept, usual)
    return Fit(
        scorer,
        validation_raw=fit(gram[np.ix_(validation, train)]),
        backbone=" + ".join(backbone.backbone for backbone in backbones),
        details={"regressor": f"linear {regressor.label}", regressor.setting: fit.setting, **asdict(crops)},
        score_photos=partial(_score_photos, scorer, data),
        features=lambda places: joined(
            [next(_levels([photos[at] for at in places], backbone, crops, data)) for backbone in backbones]
        ),
    )


def _read_options(options: Mapping[str, Any]) -> tuple[Crops, Regressor]:
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(given.keys() - OPTIONS):
        raise HowhardError(f"the paper's recipe has no option {unknown[0]}; it has {', '.join(OPTIONS)}")
    if (name := given.pop("regressor", "nu-svr")) not in REGRESSORS:
        raise HowhardError(f"the regressor must be {' or '.join(REGRESSORS)}, not {name!r}")
    return Crops(**given), REGRESSORS[name]


def _levels(
    photos: Sequence[ScoredPhoto], backbone: BackboneSpec, crops: Crops, data: TrainingData
) -> Iterator[np.ndarray]:
    for level in crops.levels:
        yield level_features(photos, backbone, level, crops.decode_at, data.cache_dir, data.device, data.progress)


def _weighted(shares: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.einsum("sp,pf->sf", shares, features)  # casts as it goes, with no large copy


def _score_photos(scorer: CropScorer, data: TrainingData, photos: Sequence[ScoredPhoto]) -> np.ndarray:
    raw = []
    for start in range(0, len(photos), _PHOTOS_AT_ONCE):
        some = photos[start : start + _PHOTOS_AT_ONCE]
        features = [np.hstack(list(_levels(some, backbone, scorer.crops, data))) for backbone in scorer.backbones]
        raw += [scorer.crop_parts(vectors).sum() for vectors in zip(*features, strict=True)]
    return np.array(raw) + scorer.intercept
