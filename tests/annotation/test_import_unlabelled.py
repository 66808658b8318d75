import shutil

import pytest

from annotation.datasets.reading import read_dataset
from annotation.models import Image, Question, Study
from howhard.errors import HowhardError
from tests.support.datasets import picture, simple_labels, write_voc, zipped
from tests.support.layouts import write
from tests.support.studies import command

pytestmark = pytest.mark.django_db


def photos(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture(name).save(folder / name)
    return folder


def stored():
    return {name: bool(labels) for name, labels in Image.objects.values_list("name", "labels_hash")}


def test_a_flat_folder_is_a_study_that_waits_for_its_labels(tmp_path):
    voc = write_voc(tmp_path / "voc", simple_labels(16))
    flat = shutil.copytree(voc / "JPEGImages", tmp_path / "flat")
    (flat / "broken.jpg").write_bytes(b"no photo")
    dry, _ = command("import_images", "trip", flat, "--dry-run")
    out, err = command("import_images", "trip", zipped(flat, tmp_path / "flat.zip"))
    for said in (dry, out):
        assert "16 images, 0 classes and 0 questions" in said
        assert "16 images have no labels" in said
    assert "broken.jpg" in err
    assert "Not open to annotators: its photos have no labels" in out
    assert stored() == dict.fromkeys(simple_labels(16), False)
    with pytest.raises(HowhardError, match="no questions to ask yet"):
        command("state", "trip", "open")

    before = set(Image.objects.values_list("pk", "content_hash"))
    assert "0 images added, 16 updated" in command("import_images", "trip", voc)[0]
    assert set(Image.objects.values_list("pk", "content_hash")) == before
    questions = list(Question.objects.values())
    assert len(questions) == 32
    assert Study.objects.get().state == "open"

    assert "16 images have labels in the study already" in command("import_images", "trip", flat)[0]
    assert list(Question.objects.values()) == questions
    assert all(stored().values())


def test_subfolders_that_are_no_classes_and_photos_that_are_sorted_later(tmp_path):
    days = photos(tmp_path / "days", "mon/a.jpg", "tue/a.jpg", "tue/b.jpg")
    assert "with --format none" in command("import_images", "trip", days, "--dry-run")[0]
    command("import_images", "trip", days, "--format", "none")
    assert stored() == {"mon/a": False, "tue/a": False, "tue/b": False}

    files = {"cat/1.jpg": (days / "mon/a.jpg").read_bytes(), "dog/a.jpg": (days / "tue/a.jpg").read_bytes()}
    for updated in (2, 0):
        assert f"0 images added, {updated} updated" in command("import_images", "trip", write(tmp_path / "s", files))[0]
    asked = Question.objects.filter(true_answer=True).values_list("image__name", "category__name")
    assert dict(asked) == {"mon/a": "cat", "tue/a": "dog"}

    table = write(tmp_path / "later", {"labels.csv": "image,label\nb.jpg,cow\n"})
    command("import_images", "trip", table / "labels.csv")
    assert dict(asked.all()) == {"mon/a": "cat", "tue/a": "dog", "tue/b": "cow"}


def test_scores_join_unlabelled_photos_under_a_longer_path(tmp_path):
    command("import_images", "trip", photos(tmp_path / "photos", "a.jpg", "b.jpg", "c.jpg"))
    write(tmp_path, {"scores.csv": "image,score\nphotos/a.jpg,1\nphotos/b.jpg,2\nphotos/c.jpg,3\n"})
    command("import_scores", "trip", tmp_path / "scores.csv")
    assert stored().keys() == {"a", "b", "c"}


@pytest.mark.database_free
@pytest.mark.parametrize(
    "labels", [{"a.xml": "<annotation><object>"}, {"all.xml": "<annotations></annotations>"}, {"l.csv": "x,y\n1,2\n"}]
)
def test_labels_that_cannot_be_read_are_left_out_only_on_request(tmp_path, labels):
    write(tmp_path, labels | {"a.jpg": None})
    with pytest.raises(HowhardError, match="add --format none"):
        read_dataset(tmp_path)
    dataset = read_dataset(tmp_path, kind="none")
    assert [(image.name, image.labels_hash) for image in dataset.images] == [("a", "")]
    assert next(iter(labels)) in dataset.warnings[0]
