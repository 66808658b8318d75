"""No command writes over what it reads."""

import os
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from annotation.models import Study
from howhard.errors import HowhardError
from howhard.files.destinations import check_destination
from predictor.__main__ import main as predictor_main
from predictor.model import BUNDLED
from tests.support.datasets import picture
from tests.support.studies import command

pytestmark = pytest.mark.database_free
WRITERS = {
    "export": ("export", "study", "responses", "--out"),
    "train": ("train", "study", "--out"),
    "bundle": ("bundle", "study", "--out"),
    "experiment": ("experiment", "localization", "study", "--coco"),
    "backup": ("backup", "--overwrite"),
    "inspect": ("inspect", "photos", "--out"),
    "evaluate": ("evaluate", "labels.json", "detections.json", "--json", "--out"),
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_spelling_of_an_input_is_refused_and_its_neighbour_is_not(tmp_path):
    Path("set/deep").mkdir(parents=True)
    Path("set/labels.json").write_text("{}")
    Path("link.json").symlink_to("set/labels.json")
    Path("hard.json").hardlink_to("set/labels.json")
    Path("door").symlink_to("set/deep")
    names = ["set/labels.json", tmp_path / "set/deep/../labels.json", "link.json", "hard.json", "door/../labels.json"]
    for source in map(Path, names):
        for out in map(Path, names):
            with pytest.raises(HowhardError, match="would overwrite"):
                check_destination(out, [source])
        check_destination(Path("set/copy.json"), [source])
    with pytest.raises(HowhardError, match="lies in set"):
        check_destination(Path("door/new"), [Path("set")])


def test_a_pipe_is_not_replaced_by_a_file():
    os.mkfifo("pipe")
    with pytest.raises(HowhardError, match="a device or a pipe"):
        check_destination(Path("pipe"), [])


def test_every_command_with_an_output_is_tried_here():
    ours = [(app, name) for name, app in get_commands().items() if app in ("howhard", "annotation", "analysis")]
    helps = {name: load_command_class(app, name).create_parser("howhard", name).format_help() for app, name in ours}
    assert {name for name, text in helps.items() if "--out " in text} <= WRITERS.keys()


@pytest.mark.django_db
@pytest.mark.parametrize("arguments", WRITERS.values(), ids=WRITERS)
def test_no_command_writes_over_the_installation(arguments, settings):
    Path("data").symlink_to(settings.DATA_DIR)
    for name in ("howhard.sqlite3", "howhard.sqlite3-wal", "broker.sqlite3", "secret-key", "files/model"):
        with pytest.raises(HowhardError, match="which howhard reads"):
            command(*arguments, f"data/{name}")


@pytest.mark.django_db
def test_an_experiment_refuses_an_existing_file_before_any_work():
    Study.objects.create(slug="study")  # with no photos, so that any work would fail in other words
    Path("instances.json").write_text("labels")
    Path("dangling.json").symlink_to("unmounted.json")
    for name in ("instances.json", "dangling.json"):
        with pytest.raises(HowhardError, match=f"{name} exists"):
            command(*WRITERS["experiment"], name)
    assert Path("instances.json").read_text() == "labels"


@pytest.mark.django_db
def test_training_spares_its_photos_scores_backbone_and_first_model():
    for folder in ("photos", "backbone"):
        Path(folder).mkdir()
    picture("one").save("photos/one.jpg")
    for name in ("scores.csv", "backbone/model.safetensors"):
        Path(name).write_text("kept")
    for out in ("scores.csv", "photos/one.jpg", "backbone/model.safetensors", str(BUNDLED)):
        with pytest.raises(SystemExit, match="would overwrite"):
            predictor_main(["train", "photos", "scores.csv", "--backbone", "backbone", "--out", out])
    for name in ("train", "bundle"):
        with pytest.raises(HowhardError, match="would overwrite"):
            command(*WRITERS[name], "backbone/model.safetensors", "--backbone", "backbone")
