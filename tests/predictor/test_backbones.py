import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from predictor import features
from predictor.backbone_spec import BackboneSpec
from predictor.backbones.dinov2 import OnnxDinov2, at_own_shape
from predictor.one_pass.pooling import pool
from predictor.weights import pin
from tests.support.datasets import picture
from tests.support.tiny_network import write_backbone, write_dinov2

pytestmark = pytest.mark.database_free
PHOTOS = [picture(number, 30, size) for number, size in enumerate([(96, 72), (60, 90), (96, 72), (900, 20)])]


@pytest.fixture(scope="module")
def dinov2(tmp_path_factory):
    folder = Path(write_dinov2(tmp_path_factory.mktemp("dinov2")))
    return folder, json.loads((folder / "config.json").read_text()), 112


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-4), (True, 0.05)])
def test_the_onnx_graph_gives_the_tokens_of_transformers(dinov2, int8, tolerance):
    from predictor.networks import TorchDinov2

    ours, peer = OnnxDinov2(*dinov2, int8=int8), TorchDinov2(*dinov2, "cpu")
    for photo in PHOTOS:
        pixels = ours.pixels(photo)[None]
        for layer, expected in zip(ours.layers(pixels), peer.layers(pixels), strict=True):
            for found, wanted in zip(layer, expected, strict=True):
                assert np.abs(found - wanted.numpy()).mean() < tolerance


def test_a_backbone_whose_rounding_is_not_measured_runs_in_32_bits(dinov2):
    exact = OnnxDinov2(*dinov2, int8=False)
    (found,) = features.extract(PHOTOS[:1], BackboneSpec(str(dinov2[0]), size=112), pool, "cpu")
    np.testing.assert_array_equal(found, pool(exact.layers(exact.pixels(PHOTOS[0])[None]))[0].astype("f2"))


def test_batches_in_torch_keep_the_order_and_pool_as_numpy_does(dinov2, monkeypatch):
    from predictor.networks import TorchDinov2

    found = []
    for backbone in ((OnnxDinov2(*dinov2, int8=False), False), (TorchDinov2(*dinov2, "cpu"), True)):
        monkeypatch.setattr(features, "load_backbone", lambda *_, backbone=backbone: backbone)
        damaged, *vectors = features.extract([bytes, *PHOTOS * 5], BackboneSpec("any", size=112), pool)
        assert isinstance(damaged, DamagedPhoto)
        found.append(vectors)
    np.testing.assert_allclose(*found, atol=0.01)


@pytest.mark.parametrize(("size", "patches"), [((500, 375), (14, 18)), ((333, 500), (20, 13)), ((9000, 1), (4, 64))])
def test_a_photo_keeps_its_shape_at_a_steady_cost(size, patches):
    assert at_own_shape(Image.new("RGB", size), 224, 14).shape[:2] == tuple(14 * side for side in patches)


def test_a_backbone_in_a_folder_is_pinned_to_its_weights(tmp_path):
    spec = pin(BackboneSpec(write_backbone(tmp_path)))
    (vector,) = features.extract([picture(0)], spec, pool)
    assert vector.std() > 0
    write_backbone(tmp_path, seed=1)
    with pytest.raises(HowhardError, match="not the weights"):
        pin(spec)


def test_a_network_of_one_size_says_which(tmp_path):
    with pytest.raises(HowhardError, match="set size to 160"):
        list(features.extract([picture(0)], BackboneSpec(write_backbone(tmp_path, "test_vit")), pool))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('{"architecture": "no_such_net"}', "no architecture named 'no_such_net'"),
        ('{"architecture": "test_efficientnet"}', "timm cannot load this backbone"),
        ("[]", "must be a DINOv2 model or a timm model"),
        ("{", "config.json: this is not JSON"),
    ],
)
def test_a_wrong_backbone_folder_is_named(tmp_path, config, cause):
    folder = write_backbone(tmp_path)
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(HowhardError, match=cause):
        list(features.extract([picture(0)], BackboneSpec(folder), pool))


def test_offline_the_message_says_what_could_not_be_downloaded(monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(HowhardError, match=r"howhard-tests/absent could not be downloaded.*on first use"):
        pin(BackboneSpec("howhard-tests/absent"))
