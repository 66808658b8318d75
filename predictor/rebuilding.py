"""Setting up a `Portable` computation again, on another machine."""

from functools import partial
from typing import Any, cast

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.features import Compute
from predictor.model import Model
from predictor.one_pass.scorer import OnePassScorer
from predictor.one_pass.vectors import FeatureExtractor
from predictor.paper_recipe.crops import Level
from predictor.paper_recipe.extraction import one_level


def rebuild(kind: str, settings: dict[str, Any]) -> Compute:
    return _KINDS[kind](**settings)


def _vectors(recipe: dict[str, Any], head: str | None, device: str) -> Compute:
    objects = cast(OnePassScorer, Model.load().scorer).extractor.objects if head else None
    if objects and objects.key != head:
        raise HowhardError("these features need an object head other than the bundled model's")
    return partial(FeatureExtractor(BackboneSpec(**recipe), objects).each, device=device)


def _crops(backbone: dict[str, Any], level: list[Any], decode_at: int, device: str) -> Compute:
    spec = BackboneSpec(**backbone)
    return partial(one_level, backbone=spec, level=Level(*level), decode_at=decode_at, device=device)


def _baselines() -> Compute:
    from predictor.baselines.measures import measure_each  # OpenCV, which the other kinds do without

    return measure_each


_KINDS: dict[str, Any] = {"vectors": _vectors, "crops": _crops, "baselines": _baselines}
