"""Opening a file of weights runs no code that is in it."""

import pickle
from pathlib import Path

import pytest

from howhard.errors import HowhardError
from predictor.backbone_spec import BackboneSpec
from predictor.model import Model
from predictor.weights import weights_folder

pytestmark = pytest.mark.database_free


@pytest.fixture
def bait(tmp_path):
    """A pickle that leaves a file behind if it is ever loaded."""
    trace = tmp_path / "it-ran"

    class Bait:
        def __reduce__(self):
            return Path.touch, (trace,)

    pickle.loads(data := pickle.dumps(Bait(), protocol=2))
    trace.unlink()
    yield data
    assert not trace.exists()


def test_a_pickle_is_no_model_file(bait):
    with pytest.raises(HowhardError, match="not a howhard model file"):
        Model.from_bytes(bait, "model.pkl")


def test_a_backbones_pickled_weights_are_not_taken(bait, tmp_path):
    (tmp_path / "config.json").write_text('{"architecture": "resnet18"}')
    (tmp_path / "pytorch_model.bin").write_bytes(bait)
    with pytest.raises(HowhardError, match=r"must hold config\.json and model\.safetensors"):
        weights_folder(BackboneSpec(str(tmp_path)))


def test_vgg16s_pickle_may_hold_only_tensors(bait, tmp_path, monkeypatch):
    from predictor.paper_recipe.network import _vgg16

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    (tmp_path / "hub/checkpoints/vgg16-397923af.pth").write_bytes(bait)
    with pytest.raises(HowhardError, match="UnpicklingError"):
        _vgg16(trained=True)
