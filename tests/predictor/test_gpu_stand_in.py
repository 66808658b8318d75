"""What is done differently for a GPU, with the CPU standing in for one."""

import numpy as np
import pytest
import torch

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.backbones import loading
from predictor.paper_recipe import extraction
from predictor.paper_recipe.crops import Level
from predictor.training import train
from tests.support.cluttered import cluttered_photos
from tests.support.tiny_network import QUICK, write_backbone

pytestmark = pytest.mark.database_free


def test_the_crops_of_a_cpu_and_a_gpu_are_cached_apart(monkeypatch, tmp_path):
    monkeypatch.setattr(loading, "_is_cpu", lambda device: device == "cpu")
    monkeypatch.setattr(extraction, "one_level", lambda sources, device, **_: [np.array([device == "cuda"])])
    for device in ("cuda", "cpu"):
        found = extraction.level_features(
            cluttered_photos(1), BackboneSpec("any"), Level(1, 32, False), 32, tmp_path, device
        )
        assert found.item() == (device == "cuda")


def too_large(*_, **__):
    raise torch.OutOfMemoryError


@pytest.mark.parametrize("recipe", ["default", "paper", "finetuned"])
def test_a_network_that_does_not_fit_is_named(monkeypatch, tmp_path, recipe):
    backbone = write_backbone(tmp_path)
    monkeypatch.setattr(torch.nn.Module, "to", too_large)
    with pytest.raises(HowhardError, match="the GPU ran out of memory"):
        train(cluttered_photos(24), tmp_path, recipe, [backbone], device="cpu")


@pytest.mark.parametrize(
    ("recipe", "options"), [("default", {"size": 64}), ("paper", {"crop_size": 32}), ("finetuned", QUICK)]
)
def test_a_batch_that_does_not_fit_is_named(monkeypatch, tmp_path, recipe, options):
    photos, backbone = cluttered_photos(16), write_backbone(tmp_path, "test_efficientnet")
    scorer = train(photos, tmp_path, recipe, [backbone], options, device="cpu").model.scorer
    monkeypatch.setattr(torch.nn.Conv2d, "forward", too_large)
    with pytest.raises(HowhardError, match="the GPU ran out of memory"):
        list(scorer.raw_scores([photos[0].source], "cpu"))
    with pytest.raises(HowhardError, match="the GPU ran out of memory"):
        scorer.region_map(photos[0].source, "cpu")
