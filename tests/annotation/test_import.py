import shutil

import pytest

from annotation.importing import images as importing
from annotation.models import Image, LabelledObject, Question, Study
from tests.support.annotators import ApiAnnotator
from tests.support.datasets import annotation_xml, simple_labels, write_voc
from tests.support.studies import audit, command

pytestmark = pytest.mark.django_db
DIFFICULT = "<difficult>1</difficult>"


def questions():
    rows = Question.objects.values_list("image__name", "true_answer", "category__name")
    return {(image, answer): category for image, answer, category in rows}


def everything():
    return [list(model.objects.order_by("pk").values()) for model in (Study, Image, LabelledObject, Question)]


def test_each_image_gets_a_yes_and_a_no_and_difficult_objects_make_neither(tmp_path):
    labels = {
        "a": ["cat", ("dog", DIFFICULT)],
        "b": [("cow", DIFFICULT), ("dog", DIFFICULT)],
        "c": ["cat", "dog", "cow"],
    }
    out, _ = command("import_images", "pets", write_voc(tmp_path, labels))
    made = questions()
    assert made.pop(("c", True)) in ("cat", "dog", "cow")
    assert made == {("a", True): "cat", ("a", False): "cow", ("b", False): "cat"}
    assert "1 image has no Yes question" in out
    assert "1 image has no No question" in out
    assert "Not open to annotators: the gate needs at least 15" in out


def test_absent_and_damaged_photos_are_kept_counted_and_never_shown(tmp_path):
    write_voc(tmp_path, simple_labels(24), absent={"img000", "img001"})
    (tmp_path / "JPEGImages" / "img002.jpg").write_bytes(b"\xff\xd8 cut short")
    out, err = command("import_images", "pets", tmp_path)
    assert "3 images have no file" in out
    assert "img002.jpg: the file is" in err
    study = Study.objects.get()
    assert (study.state, study.images.count(), study.questions.count()) == ("open", 24, 48)
    shown = ApiAnnotator(study).finish().enrolment.trials.values_list("question__image__name", flat=True)
    assert sorted(shown) == [f"img{number:03}" for number in range(3, 24)]


def test_importing_again_changes_nothing(tmp_path):
    command(
        "import_images", "pets", write_voc(tmp_path, simple_labels(30) | {"bare": []}, absent={"img005"}), "--draft"
    )
    before = everything()
    assert "0 images added, 0 updated" in command("import_images", "pets", tmp_path)[0]
    shutil.rmtree(tmp_path / "JPEGImages")
    command("import_images", "pets", tmp_path)
    assert everything() == before
    assert Study.objects.get().state == "draft"


def test_an_import_that_died_half_way_is_finished_by_the_next(tmp_path, monkeypatch):
    write_voc(tmp_path, simple_labels(30))
    store_rows = importing._store_rows

    def die_at_the_second_batch(*arguments):
        if Image.objects.exists():
            raise KeyboardInterrupt
        return store_rows(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(importing, "BATCH", 10)
        patch.setattr(importing, "_store_rows", die_at_the_second_batch)
        command("import_images", "pets", tmp_path)
    assert "20 images added" in command("import_images", "pets", tmp_path)[0]
    assert Question.objects.count() == 60
    audit(Study.objects.get())


def test_a_running_study_takes_new_images_and_corrections_to_unseen_ones(tmp_path):
    command("import_images", "pets", write_voc(tmp_path, simple_labels(30), absent={"img029"}))
    study = Study.objects.get()
    seen = ApiAnnotator(study).qualify().enrolment.trials.first().question.image.name
    gold, before = set(study.images.filter(gold=True)), questions()
    out, err = command(
        "import_images", "pets", write_voc(tmp_path, simple_labels(34) | {seen: ["cow"], "img029": ["cow"]})
    )
    assert "4 images added, 1 updated" in out
    assert f"{seen}: its labels changed, but people have seen it" in err
    assert (questions()[seen, True], questions()["img029", True]) == (before[seen, True], "cow")
    assert set(study.images.filter(gold=True)) == gold
    audit(study)


@pytest.mark.parametrize(("stated", "box"), [((0, 0), (10, 10, 50, 40)), ((192, 144), (5, 5, 25, 20))])
def test_the_photo_gives_the_size_and_boxes_follow_a_resized_one(tmp_path, stated, box):
    write_voc(tmp_path, {"a": []})
    (tmp_path / "Annotations" / "a.xml").write_text(annotation_xml(["cat"], size=stated))
    command("import_images", "pets", tmp_path)
    stored = LabelledObject.objects.values_list("image__width", "image__height", "xmin", "ymin", "xmax", "ymax").get()
    assert stored == (96, 72, *box)


def test_another_photo_under_a_known_id_replaces_nothing(tmp_path):
    command("import_images", "pets", write_voc(tmp_path, simple_labels(3)))
    before = everything()
    _, err = command("import_images", "pets", write_voc(tmp_path, simple_labels(3), salt="other"))
    assert "img000: the study already has another photo with this id" in err
    assert everything() == before


def test_a_copy_of_a_gold_picture_gets_no_quota_that_nobody_could_fill(tmp_path):
    command("import_images", "pets", write_voc(tmp_path, simple_labels(30)))
    gold = Image.objects.filter(gold=True).first().name
    shutil.copy(tmp_path / "JPEGImages" / f"{gold}.jpg", tmp_path / "JPEGImages" / "copy.jpg")
    shutil.copy(tmp_path / "Annotations" / f"{gold}.xml", tmp_path / "Annotations" / "copy.xml")
    assert "1 image has the same file as another" in command("import_images", "pets", tmp_path)[0]
    assert list(Question.objects.filter(image__name="copy").values_list("quota", flat=True)) == [0, 0]
