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
    if kind == "baselines":
        from predictor.baselines.measures import measure_each  # OpenCV, which the other kinds do without

        return measure_each
    device = settings["device"]
    if kind == "crops":
        spec, level = BackboneSpec(**settings["backbone"]), Level(*settings["level"])
        return partial(one_level, backbone=spec, level=level, decode_at=settings["decode_at"], device=device)
    objects = cast(OnePassScorer, Model.load().scorer).extractor.objects if settings["head"] else None
    if objects and objects.key != settings["head"]:
        raise HowhardError("these features need an object head other than the bundled model's")
    return partial(FeatureExtractor(BackboneSpec(**settings["recipe"]), objects).each, device=device)
