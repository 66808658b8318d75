import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image

import howhard
from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor.inference import Prediction
from predictor.model import Model
from tests.support.datasets import encoded, picture
from tests.support.detections import CLASSES, by_pycocotools, invent, scores_table, write
from tests.support.studies import command

pytestmark = pytest.mark.database_free
COCO, RESULTS = invent()
IDS = [image["id"] for image in COCO["images"]]
HEADER = "image,class,confidence,xmin,ymin,xmax,ymax\n"


@pytest.fixture
def files(tmp_path):
    contents = {"labels/labels.json": COCO, "a/out.json": RESULTS, "b/out.json": RESULTS[::2]}
    return [write(tmp_path / name, text) for name, text in (contents | {"scores.csv": scores_table(COCO)}).items()]


def test_levels_classes_and_two_models_have_the_figures_of_pycocotools(files):
    result = howhard.evaluate(*files[:3], scores=files[3], levels=2)
    data = json.loads(result.json())
    assert [(level["name"], level["images"]) for level in data["levels"]] == [("easy", 6), ("hard", 6)]
    for at, images in enumerate((IDS[:6], IDS[6:])):
        first, second = (by_pycocotools(COCO, found, images) for found in (RESULTS, RESULTS[::2]))
        level = data["levels"][at]
        assert [level["ap"], level["ap50"]] == pytest.approx(first)
        assert level["ap_interval"][0] < level["ap"] < level["ap_interval"][1]
        assert data["difference"]["levels"][at]["ap"] == pytest.approx(first[0] - second[0])
    assert data["fall"]["ap"] == pytest.approx(data["levels"][0]["ap"] - data["levels"][1]["ap"])
    of_classes = {row["name"]: row["ap"] for row in data["overall"]["classes"]}
    assert of_classes == pytest.approx(
        {name: by_pycocotools(COCO, RESULTS, IDS, at)[0] for at, name in CLASSES.items()}
    )
    assert result.levels["model"].tolist() == ["a/out.json"] * 2 + ["b/out.json"] * 2
    assert "which may be chance" in repr(result)
    assert "First minus second" in result._repr_html_()


def test_a_model_beside_itself_differs_in_no_draw(files):
    difference = howhard.evaluate(files[0], [files[1]] * 2, scores=files[3], levels=1).data["difference"]
    assert difference["overall"]["ap_interval"] == [0, 0]


def test_the_command_needs_no_data_folder_and_writes_over_no_input(files, tmp_path):
    options = ["--scores", files[3], "--json", "--misses", tmp_path / "misses.csv"]
    env = os.environ | {"HOWHARD_DATA_DIR": str(tmp_path / "data")}
    done = subprocess.run(
        [sys.executable, "-m", "howhard", "evaluate", *files[:2], *options], env=env, capture_output=True
    )
    assert [level["name"] for level in json.loads(done.stdout)["levels"]] == ["easy", "middle", "hard"]
    assert "\n001,001.jpg,1.0," in (tmp_path / "misses.csv").read_text()
    assert not (tmp_path / "data").exists()
    with pytest.raises(HowhardError, match="would overwrite"):
        command("evaluate", *files[:2], "--out", files[1])
    command("evaluate", files[0].parent, files[1], "--scores", files[3], "--out", files[0].with_name("report.html"))
    assert "Easy misses" in files[0].with_name("report.html").read_text()


def test_difficult_objects_other_splits_and_easy_misses(tmp_path):
    voc = tmp_path / "voc"
    cat, dog = "<name>cat</name>{}<bndbox><xmin>8</xmin><ymin>9</ymin><xmax>48</xmax><ymax>45</ymax></bndbox>", "dog"
    objects = {
        "a": cat.format(""),
        "b": cat.format("<difficult>1</difficult>"),
        "c": cat.format("").replace("cat", dog),
    }
    for name, text in (objects | {"d": cat.format(""), "t": cat.format("")}).items():
        write(voc / "Annotations" / f"{name}.xml", f"<annotation><object>{text}</object></annotation>")
    (voc / "JPEGImages").mkdir()
    (voc / "JPEGImages" / "c.jpg").write_bytes(encoded(picture(1)))
    write(voc / "ImageSets/Main/val.txt", "a\nb\nc\nd\n")
    write(voc / "ImageSets/Main/train.txt", "t\n")
    found = write(tmp_path / "out.csv", HEADER + "".join(f"{name},cat,0.9,8,9,48,45\n" for name in "bad"))
    scores = write(tmp_path / "scores.csv", "image,score\na,1\nc,2\nb,3\nd,4\nt,0\n")
    result = howhard.evaluate(voc, found, scores=scores, levels=2)
    assert result.levels["ap"].tolist() == [0.5, 1]
    assert result.classes.query("level == 'hard'")["name"].tolist() == ["cat"]
    assert "1 image of the split train" in "".join(result.data["notes"])
    assert result.easy_misses[["image", "missed", "false"]].values.tolist() == [["c", "dog", ""]]
    assert 'class="missed" style="left: 8.3%; top: 12.5%; width: 41.7%; height: 50.0%"' in result.html()
    assert "data:image/webp" in result.html()


def test_yolo_labels_need_their_photos_only_for_detections_in_pixels(tmp_path):
    write(tmp_path / "set/data.yaml", "names: [zebra, ant]")
    write(tmp_path / "set/labels/a.txt", "0 .5 .5 .5 .5\n1 .2 .2 .2 .2")
    write(tmp_path / "run/a.txt", "0 .5 .5 .5 .5 .9")
    options = {"scores": write(tmp_path / "scores.csv", "a,1\n"), "levels": 1}
    result = howhard.evaluate(tmp_path / "set", tmp_path / "run", **options)
    assert dict(result.classes[["name", "ap"]].values) == {"zebra": 1, "ant": 0}
    in_pixels = write(tmp_path / "out.csv", HEADER + "a,zebra,0.9,24,18,72,54\n")
    with pytest.raises(HowhardError, match=r"in pixels and the labels' from 0 to 1.*--images"):
        howhard.evaluate(tmp_path / "set", in_pixels, **options)
    (tmp_path / "set/images").mkdir()
    (tmp_path / "set/images/a.jpg").write_bytes(encoded(picture(1)))
    assert howhard.evaluate(tmp_path / "set", in_pixels, **options).data["overall"]["ap"] == 0.5


def test_a_classifier_by_predicted_scores_is_marked_and_warned_of(tmp_path, monkeypatch):
    for at, name in enumerate(["cat/a", "cat/b", "dog/c", "dog/d"]):
        (path := tmp_path / "set" / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encoded(picture(at)))
    model = replace(Model.load(), learned_from=frozenset([content_hash(path.read_bytes())]))
    monkeypatch.setattr(Model, "load", lambda *_: model)
    monkeypatch.setattr(
        "analysis.evaluation.scoring.predict_each",
        lambda named, *_, **__: (
            Prediction(photo.image, float(at), unfamiliar=at > 1) for at, photo in enumerate(named)
        ),
    )
    found = write(tmp_path / "out.csv", "image,prediction\na.jpg,cat\nb.jpg,<b>\nc.jpg,cat\nd.jpg,cat\n")
    result = howhard.evaluate(tmp_path / "set", found, levels=2)
    assert result.levels["accuracy"].tolist() == [0.5, 0]
    assert "learned from 1 of these 4 photos" in result.data["warnings"][0]
    assert "2 of 4 photos are unlike" in result.data["warnings"][1]
    assert result.easy_misses[["image", "predicted", "origin"]].values.tolist() == [["cat/b", "<b>", "predicted"]]
    assert "predicted by a model" in repr(result) and "predicted by a model" in result.html()
    assert "predicted &lt;b&gt;" in result.html()

    details = write(tmp_path / "details.csv", "image,score,unfamiliar\na,1,0\nb,2,0\nc,3,1\nd,4,1\n")
    known, unfamiliar, *_ = howhard.evaluate(tmp_path / "set", found, scores=details, levels=2).data["warnings"]
    assert "learned from 1 of these 4 photos" in known and "2 of 4 photos are unlike" in unfamiliar
    assert "2 of 4 photos are unlike" in howhard.split(tmp_path / "set", details, 2).notes[-1]


def test_tied_confidences_go_by_ids_that_are_text_and_tied_scores_are_warned_of(tmp_path):
    def renamed(rows, key):
        return [row | {key: f"i{row[key] * 7 % 13}-{row[key]}"} for row in rows]

    coco = COCO | {"images": renamed(COCO["images"], "id"), "annotations": renamed(COCO["annotations"], "image_id")}
    results = [row | {"score": 0.5} for row in renamed(RESULTS, "image_id")]
    scores = write(tmp_path / "scores.csv", "".join(f"{image['file_name']},3\n" for image in coco["images"]))
    labels = write(tmp_path / "labels" / "labels.json", coco)
    data = howhard.evaluate(labels, write(tmp_path / "out.json", results), scores=scores, levels=2).data
    expected = by_pycocotools(coco, results, [image["id"] for image in coco["images"]])
    assert data["overall"]["ap"] == pytest.approx(expected[0])
    for said in (data["warnings"][0], howhard.split(labels, scores).notes[-1]):
        assert "12 of the 12 images have a score that lies in more than one level" in said
    with pytest.raises(HowhardError, match=r"not a dict.*json\.dump"):
        howhard.evaluate(labels, results, scores=scores)


def test_predictions_that_lie_among_the_labels_are_not_read_as_labels(tmp_path):
    write(tmp_path / "set/data.yaml", "names: [zebra, ant]")
    write(tmp_path / "set/labels/a.txt", "0 .5 .5 .5 .5\n1 .2 .2 .2 .2")
    for run in ("runs/detect/val/labels", "runs/detect/val2/labels", "mine/labels"):
        write(tmp_path / "set" / run / "a.txt", "0 .5 .5 .5 .5 .9")
    options = {"scores": write(tmp_path / "scores.csv", "a,1\nb,2\n"), "levels": 1}
    assert howhard.evaluate(tmp_path / "set/data.yaml", tmp_path / "set/mine", **options).data["overall"]["ap"] == 0.5
    for at, name in enumerate(["cat/a", "dog/b"]):
        (path := tmp_path / "pets" / f"{name}.jpg").parent.mkdir(parents=True)
        path.write_bytes(encoded(picture(at)))
    found = write(tmp_path / "pets/out.csv", "image,label\na.jpg,cat\nb.jpg,cat\n")
    assert howhard.evaluate(tmp_path / "pets", found, **options).data["overall"]["accuracy"] == 0.5


@pytest.mark.parametrize(("box", "is_warned"), [(".2 .2 .2 .2", False), (".8 .2 .2 .2", True)])
def test_a_model_that_fails_only_on_turned_photos_is_warned_of(tmp_path, box, is_warned):
    write(tmp_path / "set/data.yaml", "names: [ant]")
    for at in range(8):
        write(tmp_path / f"set/p{at}.txt", "0 .2 .2 .2 .2")
        (exif := Image.Exif())[274] = 6 if at < 3 else 1
        Image.new("RGB", (20, 30 + at)).save(tmp_path / f"set/p{at}.jpg", exif=exif)
        write(tmp_path / f"run/p{at}.txt", f"0 {box if at < 3 else '.2 .2 .2 .2'} .9")
    scores = write(tmp_path / "scores.csv", "".join(f"p{at},{at}\n" for at in range(8)))
    warnings = howhard.evaluate(tmp_path / "set", tmp_path / "run", scores=scores, levels=1).data["warnings"]
    assert any("stored on their side" in line for line in warnings) == is_warned
