"""Labels that a reader could lose or misread without a sign."""

import json
from collections import Counter

import pytest
from PIL import Image

from annotation.datasets.reading import read_dataset
from annotation.datasets.records import Loss
from annotation.importing.boxes import upright_boxes
from howhard.errors import HowhardError
from tests.annotation.datasets.test_coco import coco
from tests.support.datasets import encoded
from tests.support.layouts import write
from tests.support.needs import shared

pytestmark = pytest.mark.database_free
BOX = "<bndbox><xmin>10</xmin><ymin>8</ymin><xmax>40</xmax><ymax>36</ymax></bndbox>"
CAT = ("cat", (10, 8, 40, 36))
MASK = encoded(Image.new("P", (8, 8)), "PNG")


def read(folder, files, photos=("a.jpg",), **options):
    return read_dataset(write(folder, dict.fromkeys(photos) | files), **options)


def objects(dataset):
    return {
        image.name: list(zip((item.category for item in image.objects), upright_boxes(image, (100, 50)), strict=True))
        for image in dataset.images
    }


def classes(dataset):
    return {image.name: [item.category for item in image.objects] for image in dataset.images}


def said(dataset):
    return "\n".join(dataset.warnings + dataset.passed_over)


@pytest.mark.parametrize(
    ("inside", "count"),
    [
        (f"<objects><object><name>cat</name>{BOX}</object></objects>", 1),
        (f"<Object xmlns='urn:x'><Name>cat</Name>{BOX.replace('bndbox', 'BndBox')}</Object>", 1),
        (f"<object><name>cat</name>{BOX * 3}</object>", 3),
        (f"<object><name>cat</name><boxes>{BOX * 2}</boxes><part><name>ear</name>{BOX}</part></object>", 2),
        ("<object><name>cat</name><polygon><x1>10</x1><y1>8</y1><x2>40</x2><y2>36</y2></polygon></object>", 1),
        (
            "<object><name>cat</name><polygon><pt><x>10</x><y>36</y></pt><pt><x>40</x><y>8</y></pt></polygon></object>"
            "<object><name>dog</name><deleted>1</deleted></object>",
            1,
        ),
        (
            "<object><possibleresult><name>cat</name></possibleresult>"
            "<points><point>10.0,8.0</point><point>40, 36</point></points></object>",
            1,
        ),
        (
            "<object><name>cat</name><robndbox><cx>25</cx><cy>22</cy><w>30</w><h>28</h><angle>0</angle></robndbox></object>",
            1,
        ),
    ],
    ids=range(8),
)
def test_voc_objects_in_any_wrapping(tmp_path, inside, count):
    assert objects(read(tmp_path, {"a.xml": f"<Annotation>{inside}</Annotation>"})) == {"a": [CAT] * count}


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        (f"<item><name>cat</name>{BOX}</item>", "a <name> outside any <object>"),
        (f"<object><name>cat</name></object><thing>{BOX}</thing>", "a <bndbox> outside any <object>"),
        (f"<object><name>cat</name><name>dog</name>{BOX}</object>", "2 names and 1 boxes"),
    ],
)
def test_voc_objects_that_cannot_be_read_never_leave_an_empty_photo(tmp_path, inside, cause):
    with pytest.raises(HowhardError, match=rf"a\.xml: .*{cause}"):
        read(tmp_path, {"a.xml": f"<annotation>{inside}</annotation>"})


@pytest.mark.parametrize(
    ("mask", "box"),
    [
        ([[10, 8, 40, 8, 20, 36]], (10, 8, 40, 36)),
        ([10, 8, 40, 8, 20, 36], (10, 8, 40, 36)),
        ({"size": [10, 10], "counts": [42, 3, 7, 2, 46]}, (4, 2, 6, 5)),
        ({"size": [10, 10], "counts": "Z137OW1"}, (4, 2, 6, 5)),
    ],
)
def test_a_coco_box_of_zeros_gives_way_to_the_mask(tmp_path, mask, box):
    dataset = read(tmp_path, {"x.json": coco([{"bbox": [0, 0, 0, 0], "segmentation": mask}])})
    assert objects(dataset) == {"a": [("cat", box)]}


@pytest.mark.parametrize("size", [{}, {"width": 100, "height": 50}])
def test_coco_boxes_that_are_shares(tmp_path, size):
    dataset = read(
        tmp_path, {"x.json": coco([{"bbox": [0.25, 0.5, 0.5, 0.5]}], [{"id": 0, "file_name": "a.jpg"} | size])}
    )
    assert objects(dataset) == {"a": [("cat", (25, 25, 75, 50))]}
    assert "shares of the image's sides: 1" in said(dataset)


@pytest.mark.parametrize("empty", [[], [0, 0, 0, 0], None])
def test_an_empty_coco_box_is_a_leftover_only_among_real_ones(tmp_path, empty):
    leftover = {"bbox": empty, "segmentation": [], "category_id": 81234567}
    dataset = read(tmp_path, {"x.json": coco([leftover, {"bbox": [10, 8, 30, 28]}])})
    assert (objects(dataset), [image.absent for image in dataset.images]) == ({"a": [CAT]}, [("cat",)])
    assert "empty bbox and no mask are left out (1, such as one of a.jpg)" in said(dataset)
    assert objects(read(tmp_path, {"x.json": coco([leftover])})) == {"a": [("dog", None)]}


@pytest.mark.parametrize("given", ["", "instances_results.json"])
def test_a_coco_results_file_is_called_that(tmp_path, given):
    results = json.dumps([{"image_id": 0, "category_id": 0, "bbox": [1, 2, 3, 4], "score": 0.9}])
    write(tmp_path, {"a.jpg": None, "instances_results.json": results})
    with pytest.raises(HowhardError, match=r"instances_results\.json is a COCO results file"):
        read_dataset(tmp_path / given)
    dataset = read(tmp_path, {"labels.json": coco([{}])})
    assert (classes(dataset), "is a COCO results file" in said(dataset)) == ({"a": ["cat"]}, True)


def test_the_background_is_no_class(tmp_path):
    dataset = read(tmp_path, {"classes.txt": "_background_\ncat\n", "a.txt": "0 .5 .5 1 1\n1 .5 .5 .2 .2"})
    assert (classes(dataset), dataset.classes) == ({"a": ["cat"]}, ["cat"])
    assert "_background_ is no class, so nobody is asked about it, and its objects are left out: 1" in said(dataset)


@pytest.mark.parametrize(
    ("lists", "settings"),
    [
        (("autosplit_train.txt", "autosplit_val.txt"), ""),
        (("folds/one.txt", "folds/two.txt"), "train: folds/one.txt\nval: [/home/me/set/folds/two.txt]"),
        (("x.md", "y.md"), "train: images/day\nval: ./images/night/"),
    ],
)
def test_yolos_split_lists_tell_namesakes_apart(tmp_path, lists, settings):
    files = {f"labels/{folder}/a.txt": "0 .5 .5 .2 .2" for folder in ("day", "night")}
    files |= dict(zip(lists, ("./images/day/a.jpg\n", "D:\\set\\images\\night\\a.jpg\r\n"), strict=True))
    files["data.yaml"] = f"names: [cat]\n{settings}"
    dataset = read(tmp_path, files, ["images/day/a.jpg", "images/night/a.jpg"])
    assert {image.name: image.image_set for image in dataset.images} == {"day/a": "train", "night/a": "val"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Path,cat,dog\na,1,-1\nb,0,1\n", [("cat", None), ("dog", True)]),
        ("Path,cat,dog\na,1.0,-1.0\nb,,1.0\n", [("cat", None), ("dog", True)]),
        ("image,label,present\na,cat,1\na,dog,-1\nb,cat,0\n", [("cat", None), ("dog", True)]),
        ("Path,cat,dog\na,1,-1\nb,-1,1\n", [("cat", None)]),
    ],
)
def test_minus_one_is_unsure_beside_zero_and_otherwise_absent(tmp_path, text, expected):
    dataset = read(tmp_path, {"labels.csv": text}, ["a.jpg", "b.jpg"])
    assert [(item.category, item.difficult) for item in next(iter(dataset.images)).objects] == expected
    assert "took -1 to mean" in said(dataset)


def test_labelmes_shapes_groups_and_a_damaged_file(tmp_path):
    shapes = [
        {"label": "cat", "points": [[10, 8], [20, 9], [15, 20]], "group_id": 0},
        {"label": "ball", "points": [[20, 20], [23, 24]], "shape_type": "circle", "group_id": None},
        {"label": "cat", "points": [[30, 30], [40, 36]], "shape_type": "rectangle", "group_id": 0},
        {"label": "__ignore__", "points": [[1, 1]]},
    ]
    files = {"old.json": json.dumps({"shapes": shapes, "imagePath": "..\\a.jpg"}), "b.json": '{"version": '}
    dataset = read(tmp_path, files, ["a.jpg", "b.jpg"])
    assert objects(dataset) == {"a": [CAT, ("ball", (15, 15, 25, 25))]}
    assert "b.json: the JSON is damaged" in said(dataset)


def test_labelmes_flags_are_classes_where_there_are_no_shapes(tmp_path):
    dataset = read(tmp_path, {"a.json": '{"flags": {"cat": true, "dog": false}, "shapes": []}'})
    assert classes(dataset) == {"a": ["cat"]}


def test_open_images_joins_boxes_whole_image_labels_and_names(tmp_path):
    files = {
        "test-annotations-bbox.csv": "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded\n"
        "a,/m/01,1,0.25,0.5,0.5,1,-1\nb,/m/09,1,0,1,0,1,0\n",
        "test-annotations-human-imagelabels.csv": "ImageID,LabelName,Confidence\na,/m/01,1\na,/m/02,1\na,/m/03,0\n",
    }
    with pytest.raises(HowhardError, match="its class /m/01 is a code, and no file names it"):
        read(tmp_path, files, ["test/a.jpg", "test/b.jpg"])
    dataset = read(tmp_path, {"names.csv": 'LabelName,DisplayName\n/m/01,Cat\n/m/02,"Bat, toy"\n/m/03,Dog\n'}, [])
    assert objects(dataset) == {"a": [("Cat", (25, 25, 50, 50)), ("Bat, toy", None)]}
    assert [(image.absent, image.image_set) for image in dataset.images] == [(("Dog",), "test")]
    assert "b: its class /m/09 is a code" in said(dataset)


def test_imagenets_codes_become_words_or_are_refused(tmp_path):
    with pytest.raises(HowhardError, match="n01440764 is a code"):
        read(tmp_path, {}, ["n01440764/a.jpg", "n02102040/b.jpg"])
    names = {"LOC_synset_mapping.txt": "n01440764 tench, Tinca tinca\nn02102040 springer\n"}
    dataset = read(tmp_path, names, ["n02085620-Chihuahua/c.jpg"])
    assert list(classes(dataset).values()) == [["tench"], ["Chihuahua"], ["springer"]]


CARD = """---
dataset_info:
  features:
  - name: objects
    sequence:
    - name: category
      dtype: {class_label: {names: {'0': dog, '1': cat}}}
---
"""


@pytest.mark.parametrize(
    ("row", "others", "expected"),
    [
        ({"label": "cat"}, {}, [("cat", None)]),
        ({"labels": [1, 0]}, {"classes.txt": "dog\ncat"}, [("cat", None), ("dog", None)]),
        ({"objects": {"bbox": [[10, 8, 30, 28]], "category": [1]}}, {"README.md": CARD}, [CAT]),
        ({"objects": [{"bbox": [10, 8, 30, 28], "label": "cat"}]}, {}, [CAT]),
    ],
)
def test_hugging_faces_metadata(tmp_path, row, others, expected):
    text = json.dumps({"file_name": "a.jpg"} | row) + '\n\n{"file_name": "b.jpg", "label": null}\n'
    dataset = read(tmp_path, {"train/metadata.jsonl": text} | others, ["train/a.jpg", "train/b.jpg"])
    assert objects(dataset) == {"a": expected}
    assert "b.jpg: line 3: it has no label" in said(dataset)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"file_name": "a.jpg", "label": 3}', "its label 3 is a code"),
        ('{"file_name": "a.jpg", "text": "a cat"}', "no line has a label"),
        ('{"file_name": "a.jpg", "objects": {"bbox": [], "category": ["cat"]}}', "line 1: its objects are not each"),
        ('{"file_name": ', "line 1: the JSON is damaged"),
    ],
)
def test_metadata_that_names_no_classes_is_refused(tmp_path, line, cause):
    with pytest.raises(HowhardError, match=cause):
        read(tmp_path, {"metadata.jsonl": line})


@pytest.mark.parametrize(
    ("photo", "masks"),
    [
        ("JPEGImages/a.jpg", ["SegmentationClass/a.png", "SegmentationObject/a.png"]),
        ("train/images/a.jpg", ["train/depth/a.png", "train/normals/a.png"]),
        ("scans/a.jpg", ["truth/a_mask.png"]),
    ],
)
def test_folders_of_masks_are_never_classes(tmp_path, photo, masks):
    with pytest.raises(HowhardError, match="it seems to hold segmentation masks"):
        read(tmp_path, dict.fromkeys(masks, MASK), [photo])


def test_masks_inside_class_folders_are_counted_and_mask_may_be_a_class(tmp_path):
    masks = dict.fromkeys(["mask/1_mask.png", "bare/masks/1.png"], MASK)
    dataset = read(tmp_path, masks, ["mask/1.png", "bare/images/1.png"])
    assert (classes(dataset), dataset.losses) == ({"mask/1": ["mask"], "bare/images/1": ["bare"]}, {Loss.MASK: 2})


def test_folders_of_first_letters_are_no_classes_unless_they_hold_photos(tmp_path):
    dataset = read(tmp_path / "sun", {}, ["train/b/barn/1.jpg", "train/c/castle/inside/2.jpg", "val/b/beach/3.jpg"])
    assert list(classes(dataset).values()) == [["barn"], ["castle"], ["beach"]]
    assert "such as train/c/castle/inside, which is read as castle" in said(dataset)
    dataset = read(tmp_path / "letters", {}, ["b/1.jpg", "b/bold/2.jpg", "c/3.jpg"])
    assert list(classes(dataset).values()) == [["b"], ["b"], ["c"]]


def test_photos_outside_the_labelled_folder_are_counted(tmp_path):
    files = {"Annotations/a.xml": f"<annotation><object><name>cat</name>{BOX}</object></annotation>"}
    dataset = read(tmp_path, files, ["JPEGImages/a.jpg", "more/b.jpg", "SegmentationClass/a.png"])
    assert dataset.losses == {Loss.NO_LABELS: 1, Loss.MASK: 1}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("label-codes", {"Cat": 2, "Dog": 1}),
        ("background-class", {"cat": 3}),
        ("code-page", {"猫": 1, "狗": 1, "汽车": 1}),
        ("jsonl-labels", {"cat": 2, "dog": 2}),
        ("voc-wrapped-objects", {"ship": 2, "truck": 2}),
        ("voc-many-boxes", {"car": 5, "bus": 1}),
        ("coco-empty-objects", {"cat": 1, "dog": 1}),
        ("nested-class-folders", {"barn": 2, "beach": 1, "bridge": 1, "canyon": 1, "castle": 1}),
    ],
)
def test_the_shared_cases(case, expected):
    dataset = read_dataset(shared(f"cases/labels/{case}"))
    assert (Counter(item.category for image in dataset.images for item in image.objects), dataset.losses) == (
        expected,
        {},
    )
