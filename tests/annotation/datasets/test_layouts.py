import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.datasets.layout import name_of
from annotation.datasets.reading import read_dataset
from annotation.datasets.records import Loss
from annotation.importing.boxes import upright_boxes
from howhard.errors import HowhardError
from tests.support.layouts import LAYOUTS, PETS, SIZE, classes_of, voc_text, write

pytestmark = pytest.mark.database_free
CAT = voc_text(PETS["train/a"][:1])


def labels_in(dataset):
    found = {}
    for image in dataset.images:
        assert image.photo.is_file() and image.photo.as_posix().endswith(image.file_name)
        boxes = [tuple(round(value, 6) for value in box) for box in upright_boxes(image, SIZE)]
        name = f"{image.image_set.replace('val', 'valid')}/{name_of(image.name)}"
        assert image.image_set in image.photo.parent.name + image.photo.parent.parent.name
        found[name] = list(zip((item.category for item in image.objects), boxes, strict=True))
    return found


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_export_is_told_apart_and_read_as_it_comes(tmp_path, layout):
    write(tmp_path / "export", LAYOUTS[layout](PETS))
    for path in (tmp_path, tmp_path / "export"):
        dataset = read_dataset(path)
        assert layout.split()[0] in dataset.format
        assert (labels_in(dataset), dataset.passed_over, dataset.warnings) == (PETS, [], [])
        assert set(dataset.classes) <= set(classes_of(PETS))
        assert not any("export" in image.name for image in dataset.images)


boxes = st.tuples(st.integers(0, 40), st.integers(0, 30), st.integers(45, 96), st.integers(35, 72))
objects = st.lists(
    st.tuples(st.sampled_from(["cat", "no", "007", "knife, kitchen", "猫"]), boxes), min_size=1, max_size=3
)
stems = st.sampled_from(["000012", "12", "2008_000008", "a.b", "Été 1", "1e5", "-x", "train", "a,b"])
names = st.builds("{}/{}".format, st.sampled_from(["train", "valid"]), stems)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=12)
@given(st.dictionaries(names, objects, min_size=1, max_size=5))
def test_any_labels_come_back_as_written(tmp_path_factory, layout, labels):
    files = {name: content or b"" for name, content in LAYOUTS[layout](labels).items()}
    assert labels_in(read_dataset(write(tmp_path_factory.mktemp("set"), files))) == labels


@pytest.mark.parametrize("layout", ["VOC", "COCO of CVAT", "YOLO", "table of Roboflow", "table of Label Studio"])
@settings(max_examples=25)
@given(
    st.integers(0, 9),
    st.integers(0, 400),
    st.integers(0, 8),
    st.sampled_from([b"", b'"', b"\n", b"-", b"null", b"[]", b"\xff", b"\0", b"1e999"]),
)
def test_any_damage_to_a_label_file_gives_images_or_a_message(tmp_path_factory, layout, which, at, cut, put):
    files = {name: (content or "").encode() for name, content in LAYOUTS[layout](PETS).items()}
    label_files = [name for name, content in files.items() if content]
    name = label_files[which % len(label_files)]
    at %= len(files[name])
    files[name] = files[name][:at] + put + files[name][at + cut :]
    folder = write(tmp_path_factory.mktemp("set"), files)
    try:
        dataset = read_dataset(folder)
    except HowhardError as error:
        assert str(folder) in str(error)
    else:
        assert all(str(folder) in line for line in dataset.passed_over)
        assert all(image.photo is None or image.photo.is_relative_to(folder) for image in dataset.images)


@pytest.mark.parametrize(
    ("layout", "ids"),
    [
        ("VOC", ["train/a", "train/b é", "valid/a"]),
        ("COCO", ["train2017/a", "train2017/b é", "valid2017/a"]),
        ("YOLO", ["train/a", "train/b é", "valid/a"]),
        ("YOLO of Roboflow", ["train/images/a", "train/images/b é", "valid/images/a"]),
    ],
)
def test_an_id_is_the_path_below_the_image_folder_with_or_without_the_photos(tmp_path, layout, ids):
    files = LAYOUTS[layout](PETS)
    as_on_a_mac = {unicodedata.normalize("NFD", name) if text is None else name: text for name, text in files.items()}
    assert [image.name for image in read_dataset(write(tmp_path / "all", as_on_a_mac)).images] == ids
    some = {name: content for name, content in files.items() if not name.endswith("a.jpg") or "valid" in name}
    found = read_dataset(write(tmp_path / "some", some)).images
    assert [(image.name, bool(image.photo)) for image in found] == list(zip(ids, [False, True, True], strict=True))


@pytest.mark.parametrize(
    "files",
    [
        {"Annotations/a.xml": CAT, "SegmentationClass/a.png": None},
        {"Annotations/dog/a.xml": CAT, "JPEGImages/cat/a.jpg": None, "JPEGImages/dog/b.jpg": None},
        {"labels/val/a.xml": CAT, "images/train/a.jpg": None},
    ],
)
def test_a_namesake_is_not_taken_for_a_missing_photo(tmp_path, files):
    assert [image.photo for image in read_dataset(write(tmp_path, files)).images] == [None]


def test_photos_may_have_a_folder_of_their_own(tmp_path):
    write(tmp_path, {"set/Annotations/a.xml": CAT, "disk/2026/a.jpg": None})
    (image,) = read_dataset(tmp_path / "set", images=tmp_path / "disk").images
    assert (image.name, image.photo) == ("a", tmp_path / "disk/2026/a.jpg")


@pytest.mark.parametrize("photo", ["labels/a.jpg", "images/a.jpg"])
def test_a_folder_of_labels_brings_no_other_data_set_beside_it(tmp_path, photo):
    write(tmp_path, {"labels/a.xml": CAT, photo: None, "other/b.xml": CAT, "other/b.jpg": None})
    assert [(image.name, image.photo) for image in read_dataset(tmp_path / "labels").images] == [
        ("a", tmp_path / photo)
    ]


def test_of_two_formats_the_one_with_more_photos_is_read_and_the_other_named(tmp_path):
    write(tmp_path, LAYOUTS["YOLO"](PETS) | {"images/train/a.xml": CAT, "scores.csv": "a,3.2\nb,3.1"})
    dataset = read_dataset(tmp_path)
    assert (dataset.format, dataset.warnings) == ("YOLO", ["It also has PASCAL VOC labels; --format voc reads those."])
    assert len(read_dataset(tmp_path, kind="voc").images) == 1


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"annotations.xml": "<annotations><version/></annotations>"}, "annotations.xml is in CVAT's own format"),
        ({"tasks.json": '[{"id": 1, "annotations": []}]'}, "tasks.json is in Label Studio's own format"),
        ({"label_2/a.txt": "Car" + " 1.5" * 14}, "a.txt is in KITTI's format"),
        ({"labelTxt/a.txt": "1 2 3 2 3 4 1 4 ship 0"}, "a.txt is in DOTA's format"),
        ({"ann/a.jpg.json": '{"objects": [{"classTitle": "cat"}]}'}, "a.jpg.json is in Supervisely's format"),
        ({"mon/c.jpg": None, "tue/b.jpg": None, "ours.json": '{"a": {"bbox": []}}'}, "not known.*--format folders"),
        ({"2007/Annotations/a.xml": CAT, "2012/Annotations/a.xml": CAT}, "holds several data sets"),
    ],
)
def test_what_is_not_read_is_named(tmp_path, files, cause):
    with pytest.raises(HowhardError, match=cause):
        read_dataset(write(tmp_path, files | {"images/a.jpg": None}))


def test_roboflows_augmented_copies_are_warned_of(tmp_path):
    labels = {f"train/a_jpg.rf.{digit * 32}": PETS["train/a"] for digit in "012"}
    (warning,) = read_dataset(write(tmp_path, LAYOUTS["VOC of Roboflow"](labels))).warnings
    assert "2 of the photos are augmented copies" in warning


def classes_by_id(folder, *paths, same=()):
    dataset = read_dataset(write(folder, dict.fromkeys(paths) | dict.fromkeys(same, b"one photo")))
    return {image.name: (*(item.category for item in image.objects), image.image_set) for image in dataset.images}


def test_class_folders_among_splits_and_a_class_named_train(tmp_path):
    assert classes_by_id(tmp_path / "a", "train/1.jpg", "bus/red/1.jpg", "car/10.00\u202fAM.png", "no_label/1.jpg") == {
        "train/1": ("train", ""),
        "bus/red/1": ("bus", ""),
        "car/10.00\u202fAM": ("car", ""),
    }
    assert classes_by_id(tmp_path / "b", "seg_train/seg_train/sea/1.jpg", "valid/train/1.jpg", "test/1.jpg") == {
        "seg_train/seg_train/sea/1": ("sea", "train"),
        "valid/train/1": ("train", "val"),
    }


def test_other_text_files_do_not_hide_class_folders(tmp_path):
    write(tmp_path, {"bounding_boxes.txt": "1 60.0 27.0 325.0 304.0", "classes.txt": "1 cat\n2 dog"})
    assert classes_by_id(tmp_path, "images/cat/1.jpg", "images/dog/2.jpg") == {
        "cat/1": ("cat", ""),
        "dog/2": ("dog", ""),
    }


def test_a_photo_in_two_class_folders_has_both_labels(tmp_path):
    assert classes_by_id(tmp_path, "cow/1.jpg", same=["cat/1.jpg", "dog/7.jpg"]) == {
        "cat/1": ("cat", "dog", ""),
        "dog/7": ("dog", "cat", ""),
        "cow/1": ("cow", ""),
    }


@settings(max_examples=20)
@given(st.sets(st.tuples(st.sampled_from(["cat", "Été", "007", "a.b c"]), stems), max_size=5))
def test_any_class_folders_come_back_as_written(tmp_path_factory, photos):
    expected = {f"{folder}/{stem}": (folder, "") for folder, stem in photos | {("x", "1"), ("y", "1")}}
    assert classes_by_id(tmp_path_factory.mktemp("set"), *(f"{name}.JPG" for name in expected)) == expected


def test_a_folder_with_the_classes_of_a_split_is_a_split(tmp_path):
    assert classes_by_id(tmp_path, "train/cat/a.jpg", "train/dog/b.jpg", "eval/cat/c.jpg") == {
        "train/cat/a": ("cat", "train"),
        "train/dog/b": ("dog", "train"),
        "eval/cat/c": ("cat", ""),
    }


def test_pictures_of_other_kinds_are_counted(tmp_path):
    with pytest.raises(HowhardError, match=r"\.jxl, \.nef, extensionless files are not read \(3, such as cat/x.NEF"):
        read_dataset(write(tmp_path, {"cat/x.NEF": b"", "dog/y.jxl": b"", "dog/download": None, "dog/notes": "BMW"}))
    assert read_dataset(write(tmp_path, dict.fromkeys(["cat/a.gif", "dog/b.avif"]))).losses == {Loss.KIND: 3}
