import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import howhard
from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor.backbone_spec import DEFAULT_BACKBONE, QUALITIES, BackboneSpec
from predictor.model import BUNDLED, BUNDLED_FAST, Model
from predictor.weights import pin
from tests.support.datasets import picture
from tests.support.needs import backbone, shared
from tests.support.studies import command

pytestmark = pytest.mark.database_free


def test_the_bundled_model_names_its_backbone_and_its_data():
    model = Model.load()
    spec = model.scorer.extractor.spec
    assert (spec.backbone, len(spec.revision)) == (DEFAULT_BACKBONE, 40)
    assert "Ionescu" in model.card["scores"]
    assert len(model.learned_from) == model.card["photos"]
    assert len(model.appearances) == model.card["photos"] - 1  # VOC has one photo both in colour and in grey
    assert BUNDLED.stat().st_size < 5e6


def test_voc_2007_is_unseen_and_its_crowded_photos_score_above_those_of_one_large_object():
    backbone(DEFAULT_BACKBONE)
    photos = sorted(shared("data/VOC2007/JPEGImages").iterdir())
    hashes = {content_hash(path.read_bytes()) for path in photos}
    assert not hashes & Model.load().learned_from

    def mean_area(path):
        boxes = ElementTree.parse(path.parents[1] / "Annotations" / f"{path.stem}.xml").findall("object/bndbox")
        corners = np.array([[float(box.findtext(tag)) for tag in ("xmin", "ymin", "xmax", "ymax")] for box in boxes])
        return np.prod(corners[:, 2:] - corners[:, :2], axis=1).mean() / len(boxes)

    photos.sort(key=mean_area)
    found = howhard.predict(photos[:10] + photos[-10:], details=True)
    scores, many = found["score"].to_numpy(), found["reasons"].str.contains("many objects")
    assert (scores[:10, None] > scores[10:]).mean() > 0.9
    assert many[:10].sum() >= 5
    assert not many[10:].any()
    assert found["unfamiliar"].sum() <= 2


@pytest.mark.parametrize("quality", QUALITIES)
def test_pictures_that_are_no_photos_are_unfamiliar_and_get_no_reasons(quality):
    backbone(DEFAULT_BACKBONE)
    screenshot = Path(__file__).parents[2] / "docs" / "screenshots" / "scores.png"
    pictures = [Image.new("RGB", (300, 200), "white"), Image.effect_noise((300, 200), 70), screenshot]
    with pytest.warns(UserWarning, match="3 of 3 pictures are unlike"):
        assert not howhard.predict(pictures, details=True, quality=quality)["reasons"].any()


@pytest.mark.parametrize("quality", QUALITIES)
def test_a_bundled_model_still_orders_its_own_photos_as_people_did(quality):
    """A change to decoding, the graph or pooling that does not suit the stored weights shows here."""
    backbone(DEFAULT_BACKBONE)
    human = pd.read_csv(shared("data/VSD_dataset.csv"), header=None, index_col=0, dtype={0: str})[1]
    found = howhard.predict(sorted(shared("data/VOC2012/JPEGImages").iterdir())[::80], details=True, quality=quality)
    true = human[found["image"]].to_numpy()
    assert found["score"].corr(pd.Series(true), "kendall") > 0.4
    assert ((found["low"] <= true) & (true <= found["high"])).mean() > 0.8


def test_the_bundled_models_download_serves_every_other_use():
    revisions = {Model.load(quality=quality).scorer.extractor.spec.revision for quality in QUALITIES}
    assert revisions == {pin(BackboneSpec(backbone(DEFAULT_BACKBONE))).revision}


def test_the_command_takes_a_quality_or_a_model(tmp_path):
    backbone(DEFAULT_BACKBONE)
    picture(0).save(file := tmp_path / "a.jpg")
    fast, default = (howhard.predict(file, quality=quality)["score"][0].round(4) for quality in ("fast", "default"))
    assert fast != default
    assert command("predict", file, "--quality", "fast")[0].split() == ["image,score", f"a,{fast}"]
    assert BUNDLED_FAST.stat().st_size < 15e6
    with pytest.raises(HowhardError, match="not both"):
        command("predict", file, "--quality", "fast", "--model", BUNDLED)
    with pytest.raises(HowhardError, match="choose from default, fast"):
        howhard.predict(file, quality="quick")


def test_a_cache_is_named_by_all_that_made_it_and_older_ones_keep_their_names():
    spec = BackboneSpec("a")
    assert spec.key == "bb4710e549fb307b51136ec2"
    assert len({spec.key, replace(spec, layers=[9]).key, replace(spec, oversampling=1).key}) == 3


def test_predicting_on_a_cpu_never_loads_torch(tmp_path):
    backbone(DEFAULT_BACKBONE)
    picture(0).save(tmp_path / "a.jpg")
    both = f"[howhard.predict({str(tmp_path)!r}, device='cpu', quality=quality) for quality in {QUALITIES}]"
    program = f"import howhard, sys; {both}; sys.exit('torch' in sys.modules or 'scipy.special' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
