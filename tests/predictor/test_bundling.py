import json
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

import howhard
from howhard.errors import HowhardError
from predictor.backbones import Layer
from predictor.bundling.boxes import Boxes, facts, object_map
from predictor.model import Model
from tests.support.datasets import encoded
from tests.support.studies import command
from tests.support.tiny_network import write_dinov2

pytestmark = pytest.mark.database_free
TWO = Boxes(np.array([0, 1]), np.array([[0, 0, 0.5, 0.75], [0.8, 0.8, 0.9, 0.9]]), np.array([[1, 0, 0], [0, 1, 0]]))


def test_a_worked_map_and_its_facts():
    first, second, anything, small, large, truncated, occluded = object_map(TWO, 2, 2, classes=2).T.tolist()
    assert first == large == truncated == [1, 0, 0.5, 0]
    assert second == small == occluded == [0, 0, 0, 1]
    assert anything == [1, 0, 0.5, 1]
    np.testing.assert_allclose(np.exp(facts(TWO)[:5]), [2, 2, (0.375 * 0.01) ** 0.5, 0.375, 0.01])
    np.testing.assert_allclose(TWO.mirrored().corners, [[0.5, 0, 1, 0.75], [0.1, 0.8, 0.2, 0.9]])


def test_the_folded_head_gives_the_networks_own_score_on_arrays_and_tensors():
    import torch

    from predictor.bundling.object_training import Examples, _train, train_head

    rng = np.random.default_rng(0)
    grids = rng.normal(2, 3, (12, 2, 1, 16, 16, 8)).astype(np.float32)
    layers = [[Layer(None, grid) for grid in photo] for photo in grids]
    examples, rows, targets = Examples.of(layers, [TWO] * 12, classes=2), np.arange(12), rng.normal(size=(12, 2))
    expected = _train(examples, rows, targets)(examples.tokens.float())[1][:, 0].detach().numpy()
    head = train_head(examples, rows, *targets.T)
    for convert in (np.asarray, torch.tensor):
        found = head([Layer(None, convert(grids[:, layer, 0])) for layer in (0, 1)])
        np.testing.assert_allclose(found[:, 0], expected, atol=expected.std() / 20)


def write_planted(folder, files, others, seed=0):
    """Each image has one square, and is the harder the smaller that is."""
    rng, rows = random.Random(seed), []
    for part in ("Annotations", "JPEGImages"):
        (folder / part).mkdir(parents=True)
    for number in range(files + others):
        side, x, y = rng.randrange(8, 60), rng.randrange(30), rng.randrange(10)
        box = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + side}</xmax><ymax>{y + side}</ymax>"
        labels = f"<object><name>{('cat', 'dog')[number % 2]}</name><bndbox>{box}</bndbox></object>"
        size = "<size><width>96</width><height>72</height></size>"
        (folder / "Annotations" / f"i{number}.xml").write_text(f"<annotation>{size}{labels}</annotation>")
        if number < files:
            ImageDraw.Draw(photo := Image.new("RGB", (96, 72), "white")).rectangle((x, y, x + side, y + side), "red")
            (folder / "JPEGImages" / f"i{number}.jpg").write_bytes(encoded(photo))
        rows.append(f"i{number},{5 - side / 30 + rng.gauss(0, 0.05)}\n")
    (folder / "scores.csv").write_text("".join(rows))


@pytest.mark.django_db
def test_the_command_builds_a_model_that_finds_the_planted_order(tmp_path):
    write_planted(tmp_path, files=48, others=60)
    command("import_images", "planted", tmp_path)
    command("import_scores", "planted", tmp_path / "scores.csv")
    arguments = ["--backbone", write_dinov2(tmp_path / "dinov2"), "--folds", "2", "--credit", "Us"]
    card = json.loads(command("bundle", "planted", "--out", tmp_path / "model", *arguments)[0])
    assert card["cross_validation"]["tau"] > 0.7
    assert (card["photos"], card["scores"]) == (48, "Us")
    assert Model.load(tmp_path / "model").card == card
    assert len(Model.load(tmp_path / "model").appearances) == 48
    predicted = command("predict", tmp_path / "JPEGImages", "--model", tmp_path / "model")[0].splitlines()[1:]
    true = dict(line.split(",") for line in (tmp_path / "scores.csv").read_text().splitlines())
    pairs = np.array([(true[name], score) for name, score in (line.split(",") for line in predicted)], float)
    assert np.corrcoef(pairs.T)[0, 1] > 0.9
    found = howhard.predict(tmp_path / "JPEGImages", model=tmp_path / "model", details=True).sort_values("score")
    small = found["reasons"].str.contains("small objects")
    assert small[-6:].sum() >= 4
    assert not small[:24].any()
    assert not found["reasons"].str.contains("many|kinds|hidden").any()  # every image has one whole object
    assert found["unfamiliar"].sum() <= 2


@pytest.mark.django_db
@pytest.mark.parametrize("for_quality", [(), ("--quality", "fast", "--unscored", "more")], ids=["default", "fast"])
def test_cross_validation_is_not_fooled_by_scores_that_cannot_be_learned(tmp_path, monkeypatch, for_quality):
    from predictor.bundling import building

    monkeypatch.setattr(building, "_PENALTY", 1e-4)  # so that it can learn its own photos by heart
    write_planted(tmp_path, files=48, others=40)
    (tmp_path / "scores.csv").write_text("".join(f"i{number},{random.random()}\n" for number in range(88)))
    command("import_images", "planted", tmp_path)
    if for_quality:
        write_planted(tmp_path / "more", files=12, others=0, seed=1)
        command("import_images", "more", tmp_path / "more")
    command("import_scores", "planted", tmp_path / "scores.csv")
    arguments = ["--backbone", write_dinov2(tmp_path / "dinov2"), "--folds", "2", *for_quality]
    card = json.loads(command("bundle", "planted", "--out", tmp_path / "model", *arguments)[0])
    assert card["cross_validation"]["tau"] < 0.35
    assert len(Model.load(tmp_path / "model").learned_from) == 48 + card["unscored_photos"]
    if for_quality:
        assert 0 < card["unscored_photos"] <= 12
        with pytest.raises(HowhardError, match="no photo with boxes that planted lacks"):
            command("bundle", "planted", "--out", tmp_path / "model", *arguments[:-1], "planted")


@pytest.mark.django_db
def test_a_study_with_nothing_for_the_teacher_is_refused(tmp_path):
    write_planted(tmp_path, files=41, others=3)
    command("import_images", "planted", tmp_path)
    command("import_scores", "planted", tmp_path / "scores.csv")
    with pytest.raises(HowhardError, match="planted has 41 and 3"):
        command("bundle", "planted", "--out", tmp_path / "model")
