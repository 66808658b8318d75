"""A folder that stands in for a backbone's download."""

import hashlib
from pathlib import Path

import pytest
from huggingface_hub._local_folder import write_download_metadata

from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE, BackboneSpec
from predictor.model import Model
from predictor.weights import pin, weights_folder

pytestmark = pytest.mark.database_free
COMMIT = "c" * 40


def downloaded(name, commit):
    """As `hf download --local-dir` leaves it, by the client's own code."""
    (folder := Path(name)).mkdir(parents=True)
    git_hash_of_braces = "9e26dfeeb6e641a33dae4961196235bdb965b21b"
    files = {"config.json": (b"{}", git_hash_of_braces), "model.safetensors": (b"w", hashlib.sha256(b"w").hexdigest())}
    for file, (content, etag) in files.items():
        (folder / file).write_bytes(content)
        write_download_metadata(folder, file, commit, etag)
    return folder.resolve()


@pytest.mark.parametrize(
    "changed", ["config.json", "model.safetensors", ".cache/huggingface/download/config.json.metadata"]
)
def test_it_must_hold_the_models_revision_unchanged(tmp_path, monkeypatch, changed):
    monkeypatch.chdir(tmp_path)
    folder = downloaded("lab/net", COMMIT)
    assert weights_folder(BackboneSpec("lab/net", COMMIT)) == folder
    with pytest.raises(HowhardError, match=f"hf download lab/net .* --revision {'d' * 40}"):
        weights_folder(BackboneSpec("lab/net", "d" * 40))
    (folder / changed).write_bytes(b"")
    with pytest.raises(HowhardError, match="not known to be the revision"):
        weights_folder(BackboneSpec("lab/net", COMMIT))


def test_the_bundled_model_takes_no_other_weights_under_its_backbones_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = Model.load().scorer.extractor.spec
    downloaded(DEFAULT_BACKBONE, spec.revision)
    with pytest.raises(HowhardError, match="not known to be the revision"):
        weights_folder(spec)


def test_a_model_that_is_trained_beside_it_names_the_download_and_not_this_machines_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = downloaded(name := "timm/resnet18.a1_in1k", COMMIT)
    assert pin(BackboneSpec(name)) == pin(pin(BackboneSpec(name))) == BackboneSpec(name, COMMIT)
    (folder / "model.safetensors").write_bytes(b"tuned")
    own = pin(BackboneSpec(name))
    assert own == BackboneSpec(str(folder), hashlib.sha256(b"tuned").hexdigest())
    folder.rename("moved")
    with pytest.raises(HowhardError, match="the backbone's folder is not there"):
        weights_folder(own)
