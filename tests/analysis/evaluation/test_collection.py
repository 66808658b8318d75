import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from analysis.evaluation.collection import read_collection
from analysis.evaluation.html import thumbnail
from analysis.evaluation.levels import equal_levels, level_names
from analysis.evaluation.scoring import scores_of
from howhard.errors import HowhardError

pytestmark = pytest.mark.database_free


@pytest.fixture
def labels(tmp_path):
    """COCO labels with no photos, and one class in two spellings."""
    names = ["a/one.jpg", "b/one.jpg", "b/two.jpg", "b/three.jpg"]
    coco = {
        "images": [{"id": at, "file_name": name, "width": 9, "height": 9} for at, name in enumerate(names)],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "Cat"}],
        "annotations": [{"image_id": at, "category_id": 1 + at % 2, "bbox": [1, 1, 4, 4]} for at in range(4)],
    }
    (path := tmp_path / "labels.json").write_text(json.dumps(coco))
    return path


def read(labels, text):
    (path := labels.with_name("scores.csv")).write_text(text)
    collection = read_collection(labels)
    return scores_of(collection, path), "\n".join(collection.notes)


def test_scores_are_matched_to_labels_with_no_photos_and_what_is_left_out_is_said(labels):
    scores, notes = read(labels, "file;difficulty\nC:\\x\\b\\one.JPG;3,5\ntwo;2,5\nthree;\nother;1\n")
    assert (scores.values, scores.origin) == ({"b/one": 3.5, "b/two": 2.5}, "imported")
    for said in ("1 row with no score", "1 row whose image is not in labels.json", "Left out 2 images", "Cat as cat"):
        assert said in notes
    assert {photo.classes for photo in read_collection(labels).photos} == {("cat",)}


@pytest.mark.parametrize(
    ("column", "cells", "origin"),
    [
        ("simulated", ("1", "1"), "simulated"),
        ("origin", ("predicted", "predicted"), "predicted"),
        ("origin", ("measured", "predicted"), "mixed"),
        ("origin", ("measured", "measured"), "measured"),
    ],
)
def test_an_export_keeps_its_origin(labels, column, cells, origin):
    assert read(labels, f"image,score,{column}\ntwo,1,{cells[0]}\nthree,2,{cells[1]}\n")[0].origin == origin


@pytest.mark.parametrize(
    ("text", "message"),
    [("one,1\n", "could be a/one or b/one"), ("x,1\n", "ids such as 'a/one', and this row has 'x'")],
)
def test_scores_that_do_not_match_are_refused(labels, text, message):
    with pytest.raises(HowhardError, match=message):
        read(labels, f"image,score\n{text}")


def test_nothing_is_predicted_without_photos(labels):
    with pytest.raises(HowhardError, match="--images, or scores with --scores"):
        scores_of(read_collection(labels))


def test_a_zips_photos_last_as_long_as_its_collection(tmp_path):
    for name in ("cat", "dog"):
        (tmp_path / "pets" / name).mkdir(parents=True)
        Image.new("RGB", (900, 600 + len(name) + ord(name[0]))).save(tmp_path / "pets" / name / "a.jpg")
    shutil.make_archive(str(tmp_path / "pets"), "zip", tmp_path / "pets")
    collection = read_collection(tmp_path / "pets.zip")
    assert [thumbnail(photo).size for photo in collection.photos] == [(900, 702), (900, 703)]


def test_levels_are_equal_and_ties_follow_neither_names_nor_the_order_given():
    scores = {f"{name}/{at}": 1.0 for name in ("cat", "dog") for at in range(50)} | {"low": 0.0, "top": 2.0, "mid": 1.5}
    levels = equal_levels(scores)
    assert {name: len(images) for name, images in levels.items()} == {"easy": 35, "middle": 34, "hard": 34}
    assert (levels["easy"][0], levels["hard"][-2:]) == ("low", ["mid", "top"])
    assert 10 < sum(image.startswith("cat") for image in levels["easy"]) < 25
    assert equal_levels(dict(reversed(scores.items()))) == levels
    assert level_names(10) == sorted(level_names(10))
    for count in (0, 104):
        with pytest.raises(HowhardError, match="levels"):
            equal_levels(scores, count)


def test_a_page_is_rendered_without_configuring_django():
    program = (
        "import django.conf, analysis.evaluation.html as html;"
        "page = html.render('evaluation/page.html', {'notes': ['<b>'] * 1200});"
        "assert '&lt;b&gt;' in page and '1,100 more' in page and not django.conf.settings.configured"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
