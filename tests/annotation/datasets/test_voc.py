import pytest

from annotation.datasets.archive import unpack
from annotation.datasets.reading import read_dataset
from annotation.wording import question_text
from tests.support.datasets import annotation_xml, picture, write_voc, zipped

pytestmark = pytest.mark.database_free
HEAD = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"


def names(dataset):
    return {image.name: image.photo and image.photo.name for image in dataset.images}


def test_parts_flags_and_image_sets(tmp_path):
    write_voc(tmp_path, {"a": [("person", HEAD + "<truncated>1</truncated><difficult>false</difficult>")]})
    (tmp_path / "ImageSets" / "Main").mkdir(parents=True)
    (tmp_path / "ImageSets" / "Main" / "val.txt").write_text("a\r\n")
    (image,) = read_dataset(tmp_path).images
    (person,) = image.objects
    assert (person.category, person.box, image.image_set) == ("person", (10, 10, 50, 40), "val")
    assert (person.truncated, person.occluded, person.difficult) == (True, None, False)


@pytest.mark.parametrize("given", ["", "VOCdevkit", "VOCdevkit/VOC2012", "VOCdevkit/VOC2012/Annotations"])
def test_any_nearby_folder_names_the_data_set(tmp_path, given):
    write_voc(tmp_path / "VOCdevkit" / "VOC2012", {"a": ["cat"], "b": ["dog"]}, absent={"b"})
    assert names(read_dataset(tmp_path / given)) == {"a": "a.jpg", "b": None}


def test_a_photo_is_found_by_the_annotations_own_name_before_its_filename(tmp_path):
    for name in ("a.PNG", "b.jpg", "IMG_7.jpg", "unlabelled.jpg"):
        picture(name).save(tmp_path / name)
    for name, filename in {"a": "b.jpg", "b": "", "renamed": r"C:\photos\img_7.JPG", "c": "../a.jpg"}.items():
        (tmp_path / f"{name}.xml").write_text(annotation_xml(["cat"], filename=filename))
    dataset = read_dataset(tmp_path)
    assert names(dataset) == {"a": "a.PNG", "b": "b.jpg", "IMG_7": "IMG_7.jpg", "c": None}
    assert "1 photo has no annotation, such as unlabelled" in dataset.passed_over[0]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("<annotation><object>", "the XML is damaged"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>', "declares XML entities"),
        ("<annotation>" + "<a>" * 100_000, "the XML is damaged"),
        ("<html/>", "not with <annotation>"),
        (annotation_xml(["cat", " "]), "object 2: its name is empty"),
        (annotation_xml(["cat"]).replace(">50<", ">nan<"), "object 1: bndbox/xmax is 'nan'"),
        (annotation_xml([("cat", "<difficult>maybe</difficult>")]), "difficult is 'maybe'"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_while_the_rest_go_on(tmp_path, xml, cause):
    write_voc(tmp_path, {"good": ["cat"]})
    (tmp_path / "Annotations" / "bad.xml").write_text(xml)
    dataset = read_dataset(tmp_path)
    (warning,) = dataset.passed_over
    assert list(names(dataset)) == ["good"]
    assert "bad.xml: " in warning
    assert cause in warning


@pytest.mark.parametrize(
    ("declared", "encoding", "name"),
    [("GBK", "gbk", "猫"), ("utf-8", "cp1252", "crème brûlée"), ("utf-16", "utf-8", "é"), ("utf-16", "utf-16", "é")],
)
def test_any_encoding_declared_or_not(tmp_path, declared, encoding, name):
    head = f'\n<?xml version="1.0" encoding="{declared}"?>'
    (tmp_path / "a.xml").write_bytes((head + annotation_xml([name] * 30)).encode(encoding))
    (tmp_path / "b.xml").write_bytes(f'{head}<!DOCTYPE a [<!ENTITY e "x">]><annotation/>'.encode(encoding))
    dataset = read_dataset(tmp_path)
    assert [image.objects[29].category for image in dataset.images] == [name]
    assert "declares XML entities" in dataset.passed_over[0]


def write_photos(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        picture(path).save(folder / path)


def test_one_folder_a_class_from_a_zip(tmp_path):
    write_photos(tmp_path / "pets", "train/cat/1.jpg", "val/cat/1.jpg", "train/léopard/1.png")
    (out := tmp_path / "out").mkdir()
    with zipped(tmp_path / "pets", tmp_path / "pets.zip").open("rb") as archive:
        unpack(archive, "pets.zip", out)
    dataset = read_dataset(out)
    found = {image.name: (image.objects[0].category, image.image_set) for image in dataset.images}
    assert found == {
        "train/cat/1": ("cat", "train"),
        "val/cat/1": ("cat", "val"),
        "train/léopard/1": ("léopard", "train"),
    }
    assert not dataset.is_exhaustive


@pytest.mark.parametrize("paths", [("a.jpg", "b.jpg"), ("images/train/a.jpg", "images/val/b.jpg"), ("cat/a.jpg",)])
def test_photos_without_classes_are_not_mistaken_for_labelled_ones(tmp_path, paths):
    write_photos(tmp_path, *paths)
    dataset = read_dataset(tmp_path)
    assert not dataset.is_labelled
    assert [(image.objects, image.labels_hash) for image in dataset.images] == [((), "")] * len(paths)


@pytest.mark.parametrize(
    "words", ["an aeroplane", "an umbrella", "a unicorn", "a ukulele", "an hourglass", "a horse", "an SUV", "a HAT"]
)
def test_the_article_follows_the_sound(words):
    assert question_text(words.split()[1]) == f"Is there {words} in the next image?"


def test_plurals_are_asked_about_as_plurals():
    plurals = ["scissors", "skis", "Dogs", "zebras", "tall people"]
    singulars = ["bus", "wine glass", "lens", "cactus", "iris", "bunch of grapes", "gas"]
    assert [name for name in plurals + singulars if question_text(name).startswith(f"Are there any {name} ")] == plurals


def test_run_together_names_are_spelled_out():
    assert [question_text(name)[9:-19] for name in ("tvmonitor", "ice_cream")] == ["a TV monitor", "an ice cream"]
