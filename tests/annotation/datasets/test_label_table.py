import json

import pytest

from annotation.datasets.reading import read_dataset
from howhard.errors import HowhardError
from tests.support.layouts import csv_text, write

pytestmark = pytest.mark.database_free
PHOTOS = dict.fromkeys(["photos/007.jpg", "photos/b1.JPG"], b"")
EXPECTED = {"007": ["cat"], "b1": ["cat", "dog"]}


def read(folder, text, photos=PHOTOS):
    return read_dataset(write(folder, {"labels.csv": text} | photos))


def classes(dataset):
    return {image.photo.stem: [item.category for item in image.objects] for image in dataset.images if image.photo}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffPilot, March\n\nImage;Label\n007.jpg;cat\nb1.JPG; cat \n;\nb1.JPG;dog\n",
        "007,cat\nb1,cat\nB1.jpg,dog\n",
        "Bild;Tier\nphotos\\007.jpg;cat\nphotos\\b1.JPG;cat|dog\n",
        "animal,file\ncat,007.jpg\ncat;dog,b1.JPG\n",
        "image_id,label,class_name\n007,0,cat\nb1,0,cat\nb1,1,dog\n",
        "image,labels\n007.jpg,['cat']\nb1.JPG,\"['cat', 'dog']\"\n",
        'id,image,choice\n1,/data/local-files/?d=photos/007.jpg,cat\n2,s3://pets/b1.JPG,"{""choices"":[""cat"",""dog""]}"',
        "filename, cat, dog, Unlabeled\n007.jpg, 1, 0, 0\nb1.JPG, 1, 1, 0\n",
        "Photo;cat;dog;Note\n007.jpg;x;;dark\nb1.JPG;x;X;\n",
        "image,label,label 2\n007.jpg,cat,\nb1.JPG,cat,dog\n",
        "image,class_1,class_2\n007.jpg,,cat\nb1.JPG,cat,dog\n",
        "ImageID,LabelName,Confidence\n007,cat,1\n007,dog,0\nb1,cat,1.0\nb1,dog,0.9\nb1,cow,0.0\n",
        "id,name,label\n1,007.jpg,cat\n2,b1.JPG,cat;dog\n",
        "filename,name,xmin,ymin,xmax,ymax\n007.jpg,cat,1,2,3,4\nb1.JPG,cat,1,2,3,4\nb1.JPG,dog,1,2,3,4\n",
        "007.jpg,1,2,30,40,cat\nb1.JPG,1,2,30,40,cat\nb1.JPG,1,2,30,40,dog\n",
    ],
)
def test_tables_as_people_and_tools_write_them(tmp_path, text):
    dataset = read(tmp_path, text)
    assert (classes(dataset), len(dataset.images), dataset.passed_over) == (EXPECTED, 2, [])


def test_a_comma_separates_only_names_that_also_stand_alone(tmp_path):
    dataset = read(tmp_path, 'image,label\n007,"knife, kitchen"\n007,cat\n007,dog\nb1,"Cat, dog"\n')
    assert classes(dataset) == {"007": ["knife, kitchen", "cat", "dog"], "b1": ["cat", "dog"]}
    assert "read labels such as 'Cat, dog' as several classes" in dataset.warnings[0]


def test_an_empty_label_is_said_to_mean_none(tmp_path):
    dataset = read(tmp_path, "image,label\n007,cat\nb1,\n")
    assert classes(dataset) == {"007": ["cat"], "b1": []}
    assert "took images with no label to hold none of the classes (1, such as b1)" in dataset.warnings[0]


@pytest.mark.parametrize(
    ("columns", "cells", "size", "are_shares"),
    [
        ("xmin,ymin,xmax,ymax,width,height", "10,20,40,60,96,72", (96, 72), False),
        ("xmin,ymin,xmax,ymax,width,height", "10,20,40,60,30,40", None, False),
        ("bbox_x,bbox_y,bbox_width,bbox_height,image_width,image_height", "10,20,30,40,96,72", (96, 72), False),
        ("xmin,ymin,width,height", "10,20,30,40", None, False),
        ("x,y,width,height", "10,20,30,40", None, False),
        ("XMin,XMax,YMin,YMax", "0.1,0.4,0.2,0.6", None, True),
    ],
)
def test_boxes_and_flags(tmp_path, columns, cells, size, are_shares):
    (image,) = read(tmp_path, f"image,label,{columns},IsOccluded,split\n007,cat,{cells},1,Validation\n").images
    box = (0.1, 0.2, 0.4, 0.6) if are_shares else (10, 20, 40, 60)
    assert (image.objects[0].values(), image.size) == (("cat", box, None, True, None), size)
    assert (image.boxes_are_shares, image.image_set) == (are_shares, "val")


def test_label_studios_turned_rectangle_and_polygon(tmp_path):
    frame = {"original_width": 200, "original_height": 100}
    turned = {"x": 50, "y": 10, "width": 20, "height": 30, "rotation": 90, "rectanglelabels": ["cat"]} | frame
    polygon = {"points": [[10, 20], [50, 10], [30, 40]], "polygonlabels": ["dog"]}
    (image,) = read(tmp_path, csv_text([("image", "label"), ("007", json.dumps([turned, polygon]))])).images
    assert [item.box for item in image.objects] == [pytest.approx((0.35, 0.1, 0.5, 0.5)), (0.1, 0.1, 0.5, 0.4)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b1,cat,1,2,wide,4", "b1: line 3: the xmax 'wide' is not a number"),
        ("b1,cat,1,2,,4", "b1: line 3: a number of its box is missing"),
        ("b1,,1,2,3,4", "b1: line 3: there is a box with no label"),
        (f"b1,{'[' * 5000}{']' * 5000},,,,", "is no list of classes or of regions"),
    ],
    ids=range(4),
)
def test_a_bad_row_loses_its_image_and_no_other(tmp_path, row, cause):
    dataset = read(tmp_path, f"image,label,xmin,ymin,xmax,ymax\n007,cat,1,2,3,4\n{row}\nb1,dog,1,2,3,4\n")
    (warning,) = dataset.passed_over
    assert (list(classes(dataset)), cause in warning) == (["007"], True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,label\n007,cat\n,dog\n", "line 3: the row has a label and no image"),
        ("image,label\n7,cat\n", "it names none of the photos: it has 7, and they are like photos/007.jpg"),
        ("007,3.2\nb1,2.9\n", "its second column holds numbers"),
        ("image,place,date\n007,here,May\n", "found no column named label"),
        ("image,label\n", "holds no rows of labels"),
    ],
)
def test_a_table_that_cannot_be_labels_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(HowhardError, match=cause):
        read(tmp_path, text)


def test_beside_class_folders_only_a_table_of_labels_counts(tmp_path):
    folders = dict.fromkeys(["cat/a.jpg", "dog/b.jpg"], b"")
    for text in ("a,3.2\nb,2.9\n", "image,credit\na.jpg,Ann\nb.jpg,Bo\n", "image,rt_ms,class\na,512,cow\n"):
        assert read(tmp_path, text, folders).format == "one folder a class"
    assert classes(read(tmp_path, "image,label\ncat/a.jpg,cow\n", folders)) == {"a": ["cow"]}
    with pytest.raises(HowhardError, match=r"line 2: 3 cells where 2 .* add --format folders to read"):
        read(tmp_path, "image,label\na,b,c\na,b\na,b\n", folders)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("image,label,Other animal,x\n007,cat,dog,1\n", "these columns are not used: Other animal, x"),
        ("image,cat,dog,picture\n007,1,0,0\nb1,0,0,1\n", "these columns are not used: picture"),
        ("image,label,x,y,w,h\n007,cat,1,2,3,4\n", "took x and y for a box's top left corner"),
        ("image,label,confidence\n007,cat,1\nb1,cat,0.2\n", "a confidence of 0.2 leaves its label in doubt"),
        ('image,label\n007,"cat, man"\nb1,"dog, man"\n', "read labels such as 'cat, man' as one class (2 of"),
    ],
)
def test_what_is_left_out_or_assumed_is_said(tmp_path, text, said):
    dataset = read(tmp_path, text)
    assert said in "".join(dataset.warnings + dataset.passed_over)
