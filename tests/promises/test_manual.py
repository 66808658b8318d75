"""A program that follows the manual of 0.1.0 keeps working. These tests import only what that manual names."""

import inspect
import io
import json
import os
import pkgutil
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command, get_commands, load_command_class
from rest_framework.authtoken.models import Token

import howhard
from howhard.files.csv_export import undo_text_guard
from howhard.files.photos import decode
from tests.support.datasets import picture, simple_labels, write_voc, zipped

pytestmark = pytest.mark.database_free
MANUAL = tomllib.loads(Path(__file__).with_name("manual-0.1.0.toml").read_text())
RELEASED = Path(__file__).parents[1] / "fixtures" / "0.1.0"
PHOTOS = 30


def python(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(Path(howhard.__file__).parents[1])} | variables
    done = subprocess.run([sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def begins_with(columns, expected):
    return list(columns)[: len(expected)] == expected


def write_inputs():
    classes = ("cat", "dog")
    files = [f"{classes[number % 2]}/{number}.jpg" for number in range(PHOTOS)]
    for number, file in enumerate(files):
        Path("photos", file).parent.mkdir(parents=True, exist_ok=True)
        picture(f"manual{number}", clutter=2 + number).save(Path("photos", file))
    zipped(write_voc(Path("VOC2012"), simple_labels(4)), "VOC2012.zip")
    coco = {
        "images": [{"id": at, "file_name": file, "width": 96, "height": 72} for at, file in enumerate(files[:4])],
        "annotations": [{"id": at, "image_id": at, "category_id": at % 2, "bbox": [1, 1, 30, 30]} for at in range(4)],
        "categories": [{"id": at, "name": name} for at, name in enumerate(classes)],
    }
    Path("instances_val.json").write_text(json.dumps(coco))
    Path("labels.csv").write_text("image,label\ncat/0.jpg,cat\ndog/1.jpg,cat;dog\n")
    Path("VSD_dataset.csv").write_text("cat/0,2.5\ndog/1,3.5\n")
    Path("clicks.tsv").write_text("image\tquery\ttime\tid\ncat/0\tcat\t2026-01-31T14:05:00Z\tc-1\n")
    Path("counts.tsv").write_text("dog/1\tdog\t3\n")
    Path("lab.csv").write_text("annotator,image,rt_ms,correct\nann,img000,812,1\nann,img001,1040,0\n")
    Path("own.csv").write_text("a,b,c,s,d,e,f,g\nann,x,812,0.812,1,1,1,am\nann,y,1040,1.04,0,0,2,am\n")
    shutil.copy(RELEASED / "backup.zip", "backup.zip")


@pytest.mark.django_db
def test_the_commands_run_and_their_results_are_as_described(tmp_path, monkeypatch, client, admin_user):
    monkeypatch.chdir(tmp_path)
    write_inputs()
    for line in MANUAL["commands"]["run"]:
        arguments, _, output = line.partition(" > ")
        call_command(*shlex.split(arguments), stdout=(printed := io.StringIO()), stderr=io.StringIO())
        if output:
            Path(output).write_text(printed.getvalue())

    check_routes(client, Token.objects.create(user=admin_user).key)
    check_scoring(pd.read_csv("times.csv", dtype={"image": str}), pd.read_csv("scores.csv"))
    check_prediction(pd.read_csv("predicted.csv"))
    check_files()
    *_, predicted = [python("predictor", *shlex.split(line)) for line in MANUAL["commands"]["predictor"]]
    assert begins_with(pd.read_csv(io.StringIO(predicted)), MANUAL["columns"]["details.csv"])


def check_files():
    for file, columns in MANUAL["columns"].items():
        assert begins_with(pd.read_csv(file), columns), file
    identified = pd.read_csv("identified.csv")
    assert begins_with(identified, MANUAL["columns"]["times.csv"]) and "platform_id" in identified
    scores = pd.read_csv("out.csv", dtype={"file_name": str})
    assert scores.equals(pd.read_csv("scores.csv")) and scores["simulated"].all() and len(scores) == PHOTOS
    assert decode(Path("photos", undo_text_guard(scores["file_name"][0])).read_bytes()).size == (96, 72)
    coco, score_of = json.loads(Path("scored_val.json").read_text()), scores.set_index("file_name")["score"]
    assert "howhard" in coco
    for image in coco["images"]:
        assert image["howhard_score"] == pytest.approx(score_of[image["file_name"]])


def check_routes(client, token):
    for route in MANUAL["routes"]:
        method, path = route["request"].split()
        body = json.dumps(route["body"]) if "body" in route else ""
        reply = client.generic(method, path, body, "application/json", headers={"Authorization": f"Token {token}"})
        assert reply.status_code == route.get("status", 200), (path, reply.content)
        assert all(key in reply.json() for key in route.get("keys", [])), (path, reply.json())
        if file := route.get("rows_of"):
            rows = client.get(reply.json()["next"], headers={"Authorization": f"Token {token}"}).json()["results"]
            assert begins_with(rows[0], MANUAL["columns"][file]), path
            assert [row["image"] for row in rows] == list(pd.read_csv(file)["image"][5:10])


def check_scoring(times, exported):
    scores = howhard.score(times)
    assert begins_with(scores, ["image", "score", "answers", "wrong", "standard_error"])
    assert dict(scores[["image", "score"]].to_numpy()) == pytest.approx(dict(exported[["image", "score"]].to_numpy()))
    assert {"settings", "counts", "removed"} <= set(scores.attrs)
    assert set(MANUAL["scoring"]["counts"]) <= set(scores.attrs["counts"])

    settings = MANUAL["scoring"]["settings"]
    assert settings.items() <= howhard.score(times, method="model", **settings).attrs["settings"].items()
    paper = howhard.score(times[["annotator", "image", "rt_ms"]], "paper", shift=3, **settings)
    assert begins_with(paper, ["image", "score", "answers", "wrong"]) and "raised_to_floor" in paper.attrs["counts"]
    assert issubclass(howhard.HowhardError, ValueError)
    with pytest.raises(howhard.HowhardError):
        howhard.score(times.drop(columns="rt_ms"))


def check_prediction(printed):
    of_folder = howhard.predict("photos/", model="model")
    assert begins_with(of_folder, ["image", "score"])
    assert list(of_folder["score"]) == pytest.approx(list(printed["score"]), abs=1e-3)
    image = decode(Path("photos/cat/0.jpg").read_bytes())
    forms = howhard.predict(["photos/cat/0.jpg", image, np.asarray(image)], model="model", details=True)
    assert begins_with(forms, MANUAL["columns"]["details.csv"])
    assert list(forms["score"]) == pytest.approx([forms["score"][0]] * 3)


@pytest.mark.parametrize("line", MANUAL["commands"]["parse"])
def test_the_other_commands_are_understood(line):
    name, *arguments = shlex.split(line)
    load_command_class(get_commands()[name], name).create_parser("howhard", name).parse_args(arguments)


@pytest.mark.parametrize("name", MANUAL["python"])
def test_python_names_keep_their_place_and_their_parameters(name):
    by_position, by_name = MANUAL["python"][name]
    parameters = inspect.signature(pkgutil.resolve_name(name)).parameters
    assert begins_with(parameters, by_position) and set(by_name) <= set(parameters)
    assert all(parameters[each].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD for each in by_position)


def test_the_online_svm_learns_from_a_stream():
    labels = np.arange(40) % 2
    vectors = np.random.default_rng(0).normal(size=(40, 2)) + 6 * labels[:, None]
    svm = howhard.OnlineSVM(C=1.0, kernel="rbf", gamma=0.5)
    for part in (slice(20), slice(20, None)):
        svm.partial_fit(vectors[part], labels[part], classes=[0, 1])
    assert list(svm.finish().decision_function(vectors) > 0) == list(labels == 1)


@pytest.mark.parametrize("pacing", ["linear", "root", "exponential", "steps", lambda start, time: start])
def test_the_curriculum_starts_with_the_easiest_quarter(pacing):
    sampler = howhard.CurriculumSampler(pd.Series(range(16)), [0, 1] * 8, ramp_epochs=20, pacing=pacing)
    sampler.set_epoch(0)
    sampler.load_state_dict(sampler.state_dict() | {"position": 0})
    assert len(drawn := list(sampler)) == 16 and set(drawn) == {0, 1, 2, 3}


def test_the_environment_variables_are_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = MANUAL["environment"]
    settings = python("howhard", "diffsettings", **{name: value for name, (value, _) in variables.items()})
    assert not [name for name, (_, shown) in variables.items() if shown not in settings]
