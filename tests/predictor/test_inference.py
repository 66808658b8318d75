import json

import numpy as np
import pandas as pd
import pytest

import howhard
from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor.features import extract
from predictor.model import Model
from predictor.recipe import DEFAULT_BACKBONE, Recipe
from predictor.training import train
from predictor.weights import pin
from tests.predictor.test_training import EDGES, cluttered_photos
from tests.support.datasets import picture
from tests.support.needs import backbone, shared
from tests.support.studies import command

pytestmark = pytest.mark.database_free


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(cluttered_photos(24), EDGES, folder).model.save(folder / "model")
    return folder / "model"


def test_files_folders_images_and_arrays_all_score_alike(model, tmp_path):
    (tmp_path / "sub").mkdir()
    (photo := picture(0, 20)).save(tmp_path / "sub" / "007.png")
    found = howhard.predict([tmp_path, str(tmp_path / "sub" / "007.png"), photo, np.asarray(photo)], model=model)
    assert list(found["image"]) == ["sub/007", "007", "2", "3"]
    assert set(found["score"]) == set(howhard.predict(photo, model=model)["score"])


def test_a_damaged_file_is_named_while_the_rest_go_on_and_clashing_ids_become_paths(model, tmp_path):
    for name in ("=a.jpg", "b.jpg", "b.png"):
        picture(name).save(tmp_path / name)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "b.jpg").read_bytes()[:700])
    out, err = command("predict", tmp_path, "--model", model)
    assert [line.split(",")[0] for line in out.splitlines()] == [
        "image",
        "'=a",
        f"{tmp_path}/b.jpg",
        f"{tmp_path}/b.png",
    ]
    assert "cut.jpg: the file is damaged" in err
    with pytest.warns(UserWarning, match="cut.jpg"):
        assert list(howhard.predict(tmp_path, model=model)["score"].isna()) == [False, False, False, True]
    with pytest.raises(HowhardError, match="none of the photos"):
        command("predict", tmp_path / "cut.jpg", "--model", model)


def test_a_backbone_in_a_folder_is_pinned_to_its_weights(tmp_path):
    import timm
    from safetensors.torch import save_file

    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet10t"}))
    save_file(timm.create_model("resnet10t").state_dict(), tmp_path / "model.safetensors")
    recipe = pin(Recipe(str(tmp_path)))
    (vector,) = extract([picture(0)], recipe)
    assert vector.shape == ((256 + 512) * (1 + 4 + 9 + 2),)
    save_file(timm.create_model("resnet10t").state_dict(), tmp_path / "model.safetensors")
    with pytest.raises(HowhardError, match="not the weights"):
        pin(recipe)


def test_cuda_is_chosen_where_there_is_one(monkeypatch):
    import torch

    from predictor.networks import choose_device

    for available, device in ((True, "cuda"), (False, "cpu")):
        monkeypatch.setattr(torch.cuda, "is_available", lambda available=available: available)
        assert choose_device("auto").type == device
    with pytest.raises(HowhardError, match="no GPU"):
        choose_device("cuda")


def test_a_pretrained_network_learns_clutter(tmp_path):
    card = train(cluttered_photos(32), Recipe(backbone("timm/resnet18.a1_in1k")), tmp_path).model.card
    assert card["test_tau"] > 0.6


def test_the_bundled_model_orders_real_photos_that_it_never_saw():
    backbone(DEFAULT_BACKBONE)
    human = pd.read_csv(shared("data/VSD_dataset.csv"), header=None, index_col=0, dtype={0: str})[1]
    learned_from = Model.load().learned_from
    unseen = [
        p for p in shared("data/VOC2012/JPEGImages").iterdir() if content_hash(p.read_bytes()) not in learned_from
    ]
    unseen.sort(key=lambda path: (human[path.stem], path))
    scores = howhard.predict(unseen[:20] + unseen[-20:])["score"].to_numpy()
    assert (scores[:20, None] < scores[20:]).mean() > 0.85  # of the pairs of an easiest and a hardest photo
