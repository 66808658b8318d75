import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import howhard
from howhard.errors import HowhardError
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.cards import scale_in_words
from predictor.inference import predict_each, unfamiliar_warning
from predictor.inputs import name_photos
from predictor.model import Model
from predictor.training import train
from tests.support.cluttered import cluttered_photos
from tests.support.datasets import picture
from tests.support.needs import backbone
from tests.support.studies import command

pytestmark = pytest.mark.database_free


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    train(cluttered_photos(40), folder, backbones=[EDGE_BACKBONE]).model.save(folder / "model")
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


def test_details_place_a_photo_among_the_models_own(model):
    easy, hard = howhard.predict([picture("a", 3), picture("b", 55)], model=model, details=True).itertuples()
    assert easy.percentile < 25 < 75 < hard.percentile
    assert easy.low < easy.score < easy.high < hard.low < hard.score < hard.high
    assert [easy.score, hard.score] == pytest.approx([2.1, 3.83], abs=0.3)  # as planted


def test_a_trained_model_marks_what_it_never_saw_and_an_older_file_says_that_it_cannot(model, tmp_path):
    picture("a", 20).save(tmp_path / "a.png")
    Image.effect_noise((96, 72), 90).save(tmp_path / "b.jpg")
    out, err = command("predict", tmp_path, "--model", model, "--details")
    assert [line.split(",")[5:] for line in out.splitlines()] == [["unfamiliar", "reasons"], ["0", ""], ["1", ""]]
    assert "1 of 2 pictures is unlike" in err
    with pytest.warns(UserWarning, match="1 of 2 pictures"):
        assert list(howhard.predict(tmp_path, model=model, details=True)["unfamiliar"]) == [0, 1]
    assert not unfamiliar_warning([True, None, *[False] * 19])

    replace(Model.load(model), familiarity=None).save(older := tmp_path / ".older")
    out, err = command("predict", tmp_path, "--model", older, "--details")
    assert [line.split(",")[5] for line in out.splitlines()] == ["unfamiliar", "", ""]
    assert "cannot tell" in err
    with pytest.warns(UserWarning, match="cannot tell"):
        assert howhard.predict(tmp_path, model=older, details=True)["unfamiliar"].isna().all()


def test_the_scale_in_words_names_the_models_photos(model):
    assert scale_in_words(80.2, Model.load().card) == "harder than 80% of everyday photos"
    assert scale_in_words(100, Model.load(model).card) == "harder than 99% of the photos that this model learned from"
    assert scale_in_words(0.2, Model.load().card) == "easier than 99% of everyday photos"


def test_a_data_set_is_not_held_in_memory(model, monkeypatch):
    monkeypatch.setenv("HOWHARD_THREADS", "2")
    made, alive = [], []

    def rows():
        for number in range(45):
            made.append(weakref.ref(photo := picture(number, 20)))
            alive.append(sum(each() is not None for each in made))
            yield {"image": photo, "label": 0}

    assert list(howhard.predict(rows(), model=model)["image"]) == list(map(str, range(45)))
    assert max(alive) < 25


def test_the_map_points_at_the_clutter(model):
    photo = Image.new("RGB", (96, 72), (220, 220, 220))
    photo.paste(picture(0, 12, (48, 36)), (48, 0))
    (prediction,) = predict_each(name_photos([photo]), Model.load(model), maps=True)
    regions = np.array(prediction.regions)
    assert regions[:3, 4:].mean() > max(regions[4:].mean(), regions[:, :3].mean(), 0)


def test_files_are_read_only_a_little_ahead_of_the_results(model):
    read = []
    photo = cluttered_photos(1)[0].source()
    scores = Model.load(model).scorer.raw_scores((read.append(n) or (lambda: photo) for n in range(100_000)), "cpu")
    next(scores)
    assert len(read) < 1000


def test_a_pretrained_network_learns_clutter(tmp_path):
    card = train(cluttered_photos(32), tmp_path, backbones=[backbone("timm/resnet18.a1_in1k")]).model.card
    assert card["test_tau"] > 0.6
