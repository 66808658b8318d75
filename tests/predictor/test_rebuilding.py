"""Another machine, given only JSON and a shard of the photos, computes the very same arrays."""

import json

import numpy as np
import pytest

from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.baselines.measures import measure_photos
from predictor.feature_cache import FILLER
from predictor.model import Model
from predictor.one_pass.vectors import FeatureExtractor
from predictor.paper_recipe.crops import Level
from predictor.paper_recipe.extraction import level_features
from predictor.rebuilding import rebuild
from tests.support import needs
from tests.support.cluttered import cluttered_photos
from tests.support.tiny_network import write_backbone

pytestmark = pytest.mark.database_free


def in_torch(photos, cache, network):
    return FeatureExtractor(BackboneSpec(network, size=64)).matrix(photos, cache)


def crops(photos, cache, network):
    return level_features(photos, BackboneSpec(network), Level(2, 32, True), 96, cache)


def baselines(photos, cache, network):
    return measure_photos(photos[:2], cache)


def bundled(photos, cache, network):
    needs.backbone(DEFAULT_BACKBONE)
    return Model.load().scorer.extractor.matrix(photos[:2], cache)


@pytest.mark.parametrize("extract", [in_torch, crops, baselines, bundled])
def test_shards_elsewhere_equal_one_run_here(extract, tmp_path):
    photos, network, filled = cluttered_photos(70), write_backbone(tmp_path / "network"), []

    def elsewhere(cache, sources, portable, report):
        compute = rebuild(portable.kind, json.loads(json.dumps(portable.settings)))
        for shard in (list(sources)[64:], list(sources)[:64]):
            cache.put_pack(str(shard), dict(zip(shard, compute([sources[key] for key in shard]), strict=True)))
            filled.extend(shard)

    here = extract(photos, tmp_path / "here", network)
    token = FILLER.set(elsewhere)
    try:
        assert np.array_equal(extract(photos, tmp_path / "there", network), here)
    finally:
        FILLER.reset(token)
    assert len(filled) == len(here)


def test_another_object_head_is_refused():
    with pytest.raises(HowhardError, match="other than the bundled model's"):
        rebuild("vectors", {"recipe": {"backbone": DEFAULT_BACKBONE}, "head": "0123456789ab", "device": "cpu"})
