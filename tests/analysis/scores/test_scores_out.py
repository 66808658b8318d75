"""Scores in the user's own tools: a copy of their COCO file, and the recipes of docs/formats.md."""

import json
import re
from importlib.util import find_spec

import pytest

from howhard.errors import HowhardError
from tests.support.layouts import LAYOUTS, PETS, write
from tests.support.needs import ROOT
from tests.support.studies import command

pytestmark = pytest.mark.django_db


@pytest.fixture
def scored(tmp_path):
    """Roboflow's COCO export, in which train and valid each have an a.jpg."""
    write(tmp_path, LAYOUTS["COCO of Roboflow"](PETS) | {"given.csv": "train/a,1.5\nvalid/a,4.25"})
    command("import_images", "pets", tmp_path)
    command("import_scores", "pets", tmp_path / "given.csv")
    return tmp_path


def test_a_copy_of_the_coco_file_gains_the_scores_and_keeps_all_else(scored):
    source = scored / "train" / "_annotations.coco.json"
    content = json.loads(source.read_text()) | {"info": {"mine": "é", "exact": 1.10}}
    source.write_text(text := json.dumps(content, indent=2).replace("1.1", "1.10"))
    out, err = command("export", "pets", "scores", "--coco", source)
    assert [image["howhard_score"] for image in json.loads(out)["images"]] == [1.5, None]
    assert json.loads(out)["howhard"] | {"score_set": 0} == {
        "study": "pets",
        "score_set": 0,
        "method": "imported",
        "simulated": False,
        "out_of_date": False,
    }
    assert re.sub(r', "howhard_score": [\w.]+|, "howhard": \{.*\}', "", out) == text
    assert "no score for 1 of its 2 images, such as b é.jpg" in err


def test_each_split_gets_its_own_scores_and_a_copy_can_be_scored_again(scored):
    first, second = scored / "valid" / "first.json", scored / "valid" / "second.json"
    command("export", "pets", "scores", "--coco", scored / "valid" / "_annotations.coco.json", "--out", first)
    command("import_scores", "pets", write(scored, {"given.csv": "valid/a,7"}) / "given.csv", "--use")
    command("export", "pets", "scores", "--coco", first, "--out", second)
    assert [re.findall(r'"howhard_score": ([\d.]+)', file.read_text()) for file in (first, second)] == [
        ["4.25"],
        ["7.0"],
    ]
    assert second.read_text().count('"howhard"') == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("test/a.json", '{"images": [{"file_name": "a.jpg"}]}', "none of its images has a score"),
        ("train/a.json", '{"images": [{"file_name": "a.jpg"}], "annotations": [', "the JSON is damaged"),
        ("out.json", "{}", "this would overwrite"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_nothing_is_written(scored, name, text, cause):
    write(scored, {"out.json": "{}", name: text})
    with pytest.raises(HowhardError, match=cause):
        command("export", "pets", "scores", "--coco", scored / name, "--out", scored / "out.json")
    assert (scored / "out.json").read_text() == "{}"


@pytest.fixture
def recipes(tmp_path):
    """The manual's code, with scores.csv for the photos in images/: one is absent, and one has no score."""
    labels = "image,label\n007.jpg,cat\n-x.PNG,dog\ngone.jpg,cat\nunscored.jpg,dog"
    files = dict.fromkeys(["images/007.jpg", "images/-x.PNG", "images/unscored.jpg"])
    command("import_images", "pets", write(tmp_path, files | {"labels.csv": labels}))
    command("import_scores", "pets", write(tmp_path, {"given.csv": "007,1.5\n-x,2.5\ngone,3"}) / "given.csv")
    command("export", "pets", "scores", "--out", tmp_path / "scores.csv")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "formats.md").read_text(), re.DOTALL)

    def run(name):
        exec(next(block for block in blocks if name in block), names := {})
        return names[name]

    return run


def test_the_pytorch_recipe(recipes, tmp_path):
    import numpy as np
    from torch.utils.data import DataLoader

    dataset = recipes("ScoredPhotos")(tmp_path / "images", tmp_path / "scores.csv", np.array)
    ((photos, scores),) = DataLoader(dataset, batch_size=4)
    assert photos.shape == (2, 72, 96, 3)
    assert dict(zip((path.name for path, _ in dataset.items), scores.tolist(), strict=True)) == {
        "007.jpg": 1.5,
        "-x.PNG": 2.5,
    }


class StandInForFiftyOne(dict):
    values, set_values = dict.__getitem__, dict.__setitem__


def test_the_fiftyone_recipe(recipes, tmp_path):
    if find_spec("fiftyone"):
        import fiftyone

        dataset = fiftyone.Dataset.from_images_dir(str(tmp_path / "images"))
    else:
        dataset = StandInForFiftyOne(filepath=[str(path) for path in (tmp_path / "images").iterdir()])
    recipes("add_difficulty")(dataset, tmp_path / "images", tmp_path / "scores.csv")
    names = (path.rpartition("/")[2] for path in dataset.values("filepath"))
    assert dict(zip(names, dataset.values("difficulty"), strict=True)) == {
        "007.jpg": 1.5,
        "-x.PNG": 2.5,
        "unscored.jpg": None,
    }


@pytest.mark.parametrize(
    ("first", "second", "has_photo"), [("train", "val", True), ("train", "val", False), ("may", "june", True)]
)
def test_a_namesake_in_another_split_or_batch_gets_no_score(tmp_path, first, second, has_photo):
    content = {
        "images": [{"id": 1, "file_name": "0001.jpg"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [1, 1, 9, 9]}],
        "categories": [{"id": 1, "name": "cat"}],
    }
    own, other = (f"annotations/instances_{name}.json" for name in (first, second))
    photos = dict.fromkeys([f"{first}/0001.jpg"] + [f"{second}/0001.jpg"] * has_photo)
    write(tmp_path, dict.fromkeys([own, other], json.dumps(content)) | photos | {"given.csv": "0001,2.5"})
    command("import_images", "pets", tmp_path / own)
    command("import_scores", "pets", tmp_path / "given.csv")
    assert '"howhard_score": 2.5' in command("export", "pets", "scores", "--coco", tmp_path / own)[0]
    (tmp_path / first / "0001.jpg").unlink()
    with pytest.raises(HowhardError, match="none of its images has a score"):
        command("export", "pets", "scores", "--coco", tmp_path / other)
