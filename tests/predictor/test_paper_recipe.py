import json
from dataclasses import replace
from pathlib import Path
from urllib.error import URLError

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.stats import kendalltau

from howhard.errors import HowhardError
from howhard.files.photos import DamagedPhoto
from predictor.backbone_spec import BackboneSpec
from predictor.learning import TrainingData
from predictor.paper_recipe.backbones import RANDOM_VGG16, VGG16, pin_backbones
from predictor.paper_recipe.crops import Crops, Level
from predictor.paper_recipe.extraction import describe_crops
from predictor.paper_recipe.learner import learn
from predictor.paper_recipe.scorer import CropScorer
from tests.support.cluttered import cluttered_photos
from tests.support.datasets import picture
from tests.support.tiny_network import write_backbone

pytestmark = pytest.mark.database_free
PHOTOS = cluttered_photos(60)


@pytest.fixture(scope="module")
def training_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    backbones = tuple(write_backbone(folder / f"net{seed}", seed=seed) for seed in (0, 1))
    return TrainingData(PHOTOS[:30], PHOTOS[30:45], folder / "cache", backbones, {"crop_size": 32}, "cpu")


@pytest.fixture(scope="module")
def fit(training_data):
    return learn(training_data)


def test_the_crops_are_the_papers():
    assert (Crops().count, Crops(flip=False).count, Crops(pyramid=False).count) == (28, 14, 2)
    assert [level.side for level in Crops().levels] == [224] * 6
    assert [level.side for level in Crops(flip=False, shrink_crops=True).levels] == [224, 112, 75]
    cells = Image.fromarray(np.arange(9, dtype=np.uint8).reshape(3, 3).repeat(20, 0).repeat(40, 1) * 20).convert("RGB")
    assert list(Level(3, 32, False).cut(cells)[:, 16, 16, 0] // 20) == [0, 1, 2, 3, 4, 5, 6, 7, 8]
    assert list(Level(3, 32, True).cut(cells)[:, 16, 16, 0] // 20) == [2, 1, 0, 5, 4, 3, 8, 7, 6]


def test_the_features_are_those_of_plain_timm(training_data):
    import timm
    import torch
    from torchvision.transforms import functional

    network = timm.create_model("test_resnet", checkpoint_path=f"{training_data.backbones[0]}/model.safetensors")
    photo, colours = picture(0, 30, (64, 64)), network.pretrained_cfg
    crops = [ImageOps.mirror(photo).crop((x, y, x + 32, y + 32)) for y in (0, 32) for x in (0, 32)]
    batch = functional.normalize(torch.stack([*map(functional.to_tensor, crops)]), colours["mean"], colours["std"])
    expected = network.eval().forward_head(network.forward_features(batch), pre_logits=True).detach().numpy()
    ((found,),) = describe_crops([photo], pin_backbones(training_data.backbones[:1]), [Level(2, 32, True)], 64, "cpu")
    assert found == pytest.approx(expected.ravel(), rel=2e-3, abs=1e-5)


def test_it_learns_planted_clutter_and_every_way_of_scoring_agrees(fit):
    unseen = PHOTOS[45:]
    raw = list(fit.scorer.raw_scores((photo.source for photo in unseen), "cpu"))
    assert kendalltau(raw, [photo.score for photo in unseen]).statistic > 0.6
    assert fit.score_photos(unseen) == pytest.approx(raw, abs=1e-3)
    assert fit.score_photos(PHOTOS[30:45]) == pytest.approx(fit.validation_raw, abs=1e-2)


def test_kernel_ridge_on_two_backbones_is_ridge_on_their_joined_unit_vectors(training_data):
    from sklearn.linear_model import Ridge

    fit, crops = learn(replace(training_data, options={"crop_size": 32, "regressor": "krr"})), Crops(crop_size=32)
    sources = [photo.source for photo in PHOTOS]
    found = describe_crops(sources, pin_backbones(training_data.backbones), crops.levels, crops.decode_at, "cpu")
    joined = np.array([np.hstack([each / np.linalg.norm(each) for each in np.array(pair, float)]) for pair in found])
    ridge = Ridge(fit.details["lambda"] * joined[:30].var(axis=0).sum()).fit(
        joined[:30], [p.score for p in PHOTOS[:30]]
    )
    assert fit.score_photos(PHOTOS[45:]) == pytest.approx(ridge.predict(joined[45:]), abs=1e-2)


def test_an_ablation_reads_no_photo_again(training_data, fit):
    train, validation = (
        [replace(p, source=lambda: b"") for p in part] for part in (training_data.train, training_data.validation)
    )
    options = {"crop_size": 32, "pyramid": False, "flip": False}
    scorer = learn(replace(training_data, train=train, validation=validation, options=options)).scorer
    assert [len(weights) for weights in scorer.weights] == [1, 1]
    assert scorer.region_map(PHOTOS[0].source, "cpu") is None


def test_a_scorer_survives_its_file_and_a_damaged_photo(fit):
    settings, tensors = fit.scorer.to_file()
    again = CropScorer.from_file(json.loads(json.dumps(settings)), tensors)
    first, damaged, last = again.raw_scores([PHOTOS[0].source, lambda: b"no photo", PHOTOS[1].source], "cpu")
    assert isinstance(damaged, DamagedPhoto)
    assert [first, last] == pytest.approx(fit.score_photos(PHOTOS[:2]), abs=1e-3)


def test_familiarity_learns_from_the_features_that_a_reading_has(fit):
    readings = fit.scorer.readings([PHOTOS[31].source, PHOTOS[2].source], "cpu")
    np.testing.assert_allclose(fit.features(np.array([31, 2])), [each.features for each in readings], atol=1e-3)


def test_the_region_map_points_at_the_clutter_and_adds_up(fit):
    assert fit.scorer.region_map(lambda: b"no photo", "cpu") is None
    photo = picture(0, 0)
    photo.paste(picture(1, 25, (48, 36)), (48, 0))
    grid = fit.scorer.region_map(photo, "cpu")
    assert grid.reshape(2, 3, 2, 3).sum(axis=(1, 3)).argmax() == 1
    above_average = next(fit.scorer.raw_scores([photo], "cpu")) - fit.score_photos(PHOTOS[:30]).mean()
    assert grid.sum() == pytest.approx(above_average, abs=1e-2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"options": {"flips": True}}, "no option flips"),
        ({"options": {"flip": "no"}}, "true or false"),
        ({"options": {"regressor": "forest"}}, "nu-svr or krr"),
        ({"options": {"crop_size": 64, "shrink_crops": True}}, "from 96 to 1024"),
        ({"backbones": ("a", "b", "c")}, "one backbone or two"),
        ({"validation": []}, "at least 2 photos"),
    ],
)
def test_a_mistake_is_named(training_data, change, message):
    with pytest.raises(HowhardError, match=message):
        learn(replace(training_data, **change))


def test_a_backbone_that_does_not_fit_is_named(training_data, tmp_path):
    training_data = replace(training_data, backbones=(write_backbone(tmp_path / "vit", "test_vit"),))
    with pytest.raises(HowhardError, match="cannot take crops of 40 pixels"):
        learn(replace(training_data, options={"crop_size": 40}))
    Path(folder := write_backbone(tmp_path / "dino"), "config.json").write_text('{"model_type": "dinov2"}')
    with pytest.raises(HowhardError, match="takes a timm model or torchvision/vgg16"):
        learn(replace(training_data, backbones=(folder,)))


def test_vgg16_says_where_its_weights_go_when_offline(training_data, monkeypatch):
    from torchvision.models import _api

    def offline(*_, **__):
        raise URLError("no network")

    monkeypatch.setattr(_api, "load_state_dict_from_url", offline)
    with pytest.raises(HowhardError, match=r"could not be downloaded .* save https://\S+/vgg16-\w+\.pth in "):
        learn(replace(training_data, backbones=(VGG16,)))


def test_vgg16_gives_4096_features_a_crop():
    ((features,),) = describe_crops([picture(0)], [BackboneSpec(RANDOM_VGG16)], [Level(1, 32, False)], 32, "cpu")
    assert features.shape == (4096,)
    assert features.min() == 0 < features.max()
