import io
import json
import shutil
from itertools import combinations

import numpy as np
import pytest
import yaml
from django.core.management import call_command
from PIL import Image

import howhard
from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.scoring import Scores
from analysis.evaluation.splitting.balancing import balanced_levels
from analysis.evaluation.splitting.split import split_of
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free


def split(rows, **options):
    """A row is a photo's score, classes and split."""
    photos = [Photo(str(at), None, classes, image_set) for at, (_, classes, image_set) in enumerate(rows)]
    scores = Scores({str(at): row[0] for at, row in enumerate(rows)}, "imported", "")
    return split_of(Collection("set", photos), scores, **options)


def test_each_class_is_cut_into_its_own_thirds_unless_balance_is_off():
    rows = [(base + at, (name,), "") for base, name in ((0, "bird"), (100, "chair")) for at in range(9)]
    assert split(rows).photos.groupby("level")["score"].apply(list)["easy"] == [0, 1, 2, 100, 101, 102]
    assert split(rows, balance="none").balance.to_numpy().tolist() == [[6, 3, 0], [0, 3, 6]]


def test_photos_of_several_classes_are_balanced_within_each_split_in_any_order():
    rng = np.random.default_rng(0)
    has = rng.random((601, 6)) < [0.5, 0.3, 0.1, 0.1, 0.05, 0.02]
    rows = [
        (row @ np.arange(6) / 3 + at % 2 + rng.normal(), tuple(np.array(list("abcdef"))[row]), ("train", "val")[at % 2])
        for at, row in enumerate(has)
    ]
    result = split(rows, levels=4)
    assert [len(images) for images in result.levels.values()] == [151, 150, 150, 150]
    assert result.photos["image"].is_unique
    assert np.ptp(result.balance.to_numpy(), axis=1).max() <= 4
    in_val = [sum(int(image) % 2 and has[int(image), 0] for image in images) for images in result.levels.values()]
    assert np.ptp(in_val) <= 4
    assert (np.diff(result.photos.groupby("level")["score"].mean()) > 0.3).all()
    result.collection.photos.reverse()
    assert split_of(result.collection, result.scores, 4).levels == result.levels
    assert "balanced by class" in result._repr_html_()


def test_the_easy_level_is_the_easiest_that_is_balanced():
    names = "aabababbccab"
    groups = {str(at): [name] for at, name in enumerate(names)}
    easy = balanced_levels({image: int(image) for image in groups}, groups, 2)["easy"]
    balanced = (
        taken
        for taken in combinations(range(12), 6)
        if all(abs(sum(names[at] == name for at in taken) - names.count(name) / 2) < 1 for name in "abc")
    )
    assert sum(map(int, easy)) == min(map(sum, balanced))


@pytest.fixture
def coco(tmp_path):
    """Four photos of 40 x 20 when upright. The first is stored on its side, and the second is a GIF."""
    (root := tmp_path / "set").mkdir()
    names = ["turned.jpg", "b.gif", "one/same.png", "two/same.png"]
    (exif := Image.Exif())[0x0112] = 6
    for at, name in enumerate(names):
        (root / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (40, 20) if at else (20, 40), (at, 0, 0)).save(root / name, **({} if at else {"exif": exif}))
    boxes = [{"id": at, "image_id": 10 + at, "category_id": (7, 3)[at % 2], "bbox": [4, 2, 8, 10]} for at in range(4)]
    labels = {
        "images": [{"id": 10 + at, "file_name": name, "width": 40, "height": 20} for at, name in enumerate(names)],
        "categories": [{"id": 7, "name": "ant"}, {"id": 3, "name": "../bee"}],
        "annotations": [*boxes, {"id": 9, "image_id": 10, "category_id": 7, "bbox": [20, 0, 20, 20], "iscrowd": 1}],
    }
    (root / "labels.json").write_text(json.dumps(labels))
    (tmp_path / "scores.csv").write_text("".join(f"{name},{at}.123456\n" for at, name in enumerate(names)))
    return root


def subsets(root, layout=None, levels=2, name="out"):
    out = root.with_name(name)
    return out, howhard.split(root, root.with_name("scores.csv"), levels, subsets=out, layout=layout)


def test_the_command_writes_csv_and_shows_the_balance_apart(coco):
    out, err = io.StringIO(), io.StringIO()
    call_command("split", coco, "--scores", coco.with_name("scores.csv"), "--levels", "2", stdout=out, stderr=err)
    assert out.getvalue().splitlines()[:2] == ["image,score,level", "turned,0.123456,easy"]
    assert ["ant", "1", "1"] in [line.split() for line in err.getvalue().splitlines()]


def test_pycocotools_judges_the_whole_sets_detections_on_a_subset(coco):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    out, _ = subsets(coco)
    truth = COCO(str(out / "easy/annotations/instances_all.json"))
    found = [{"image_id": 10 + at, "category_id": (7, 3)[at], "bbox": [4, 2, 8, 10], "score": 1} for at in range(2)]
    judge = COCOeval(truth, truth.loadRes(found), "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    assert judge.stats[0] == pytest.approx(1)
    for image in truth.imgs.values():
        assert Image.open(out / "easy/images/all" / image["file_name"]).size == (40, 20)


def test_a_yolo_subset_has_shares_and_keeps_its_class_numbers_when_split_again(coco):
    out, result = subsets(coco, "yolo")
    names = {0: "../bee", 1: "ant"}
    assert yaml.safe_load((out / "easy/data.yaml").read_text()) == {
        "train": "images/all",
        "val": "images/all",
        "names": names,
    }
    assert (out / "easy/labels/all/turned.txt").read_text() == "1 0.200000 0.350000 0.200000 0.500000\n"
    assert sorted(path.name for path in (out / "hard/images/all").iterdir()) == ["one_same.png", "two_same.png"]
    assert any("lacks 1 box" in note for note in result.notes)
    shutil.move(out / "easy", easy := coco.with_name("easy"))
    again, _ = subsets(easy, levels=1, name="again")
    assert (again / "all/labels/all/turned.txt").read_text() == (easy / "labels/all/turned.txt").read_text()


def test_image_folder_numbers_each_subsets_classes_as_the_originals(tmp_path):
    from torchvision.datasets import ImageFolder

    names = [
        f"{part}/{folder}/{at}"
        for part in ("train", "val")
        for folder in ("n00000001-zebra", "n00000002-ant")
        for at in range(2)
    ][1:]
    for at, name in enumerate(names):
        (path := tmp_path / "set" / f"{name}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4), (at, 0, 0)).save(path)
    (tmp_path / "scores.csv").write_text("".join(f"{name},{at}\n" for at, name in enumerate(names)))
    out, result = subsets(tmp_path / "set")
    original = ImageFolder(tmp_path / "set/val")
    assert [(photo.getpixel((0, 0))[0], label) for photo, label in ImageFolder(out / "hard/val")] == [(4, 0), (6, 1)]
    for level in ("easy", "hard"):
        assert ImageFolder(out / level / "train", allow_empty=True).class_to_idx == original.class_to_idx
    assert any("allow_empty=True" in note for note in result.notes)


def test_subsets_stay_in_their_new_folder_and_name_what_they_lack(coco):
    (coco / "b.gif").write_text("damaged")
    before = set(coco.parent.rglob("*"))
    out, result = subsets(coco, "folders")
    assert all(path.is_relative_to(out) for path in set(coco.parent.rglob("*")) - before)
    assert any("lack 1 image, such as b: the file is not" in note for note in result.notes)
    with pytest.raises(HowhardError, match="exists"):
        subsets(coco)
    with pytest.raises(HowhardError, match="lies in"):
        howhard.split(coco / "labels.json", subsets=coco / "one" / "out")
    with pytest.raises(HowhardError, match="no boxes"):
        howhard.split(coco, format="none", subsets=coco.with_name("other"), layout="yolo")


def test_the_result_may_be_kept_among_the_photos(tmp_path):
    for name in "ab":
        Image.new("RGB", (4, 4)).save(tmp_path / f"{name}.png")
    (scores := tmp_path / "scores.csv").write_text("image,score\na,2\nb,1\n")
    with (tmp_path / "levels.csv").open("w") as redirected:
        redirected.writelines(howhard.split(tmp_path, scores, 2).csv())
    assert howhard.split(tmp_path, tmp_path / "levels.csv", 2).levels == {"easy": ["b"], "hard": ["a"]}
