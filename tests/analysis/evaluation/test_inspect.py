import base64
import csv
import io
import os
import re
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import stats

import howhard
from analysis.evaluation.collection import Collection, Photo
from analysis.evaluation.html import check_page_destination
from analysis.evaluation.inspecting import duplicates
from analysis.evaluation.inspecting.inspection import inspection_of
from analysis.evaluation.inspecting.splits import gap_between
from analysis.evaluation.inspecting.spread import histogram
from analysis.evaluation.scoring import Scores
from howhard.errors import HowhardError
from predictor.backbone_spec import DEFAULT_BACKBONE
from predictor.inference import Prediction
from predictor.model import Model
from tests.support import needs

pytestmark = pytest.mark.database_free
model = cache(Model.load)


def picture(seed):
    blobs = np.random.default_rng(seed).integers(0, 255, (12, 12, 3), np.uint8)
    return Image.fromarray(blobs).resize((48, 48), Image.Resampling.BICUBIC)


def reader(pixels):
    pixels.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue


def direction(axis, cosine=1.0):
    """A unit vector at this cosine from the axis."""
    return cosine * np.eye(64)[axis] + np.sqrt(1 - cosine**2) * np.eye(64)[63 - axis]


def test_near_duplicates_join_across_tiles_and_name_their_twin_in_another_split(monkeypatch):
    monkeypatch.setattr(duplicates, "_TILE", 3)
    rows = [
        ("a", "train", picture(0), direction(0), False),
        ("b", "train", picture(1), direction(1), False),
        ("screenshot", "train", picture(2), direction(2), True),
        ("c", "trainval", picture(3), direction(3), False),
        ("a again", "train", picture(4), direction(0, 0.94), False),
        ("b mirrored", "test", ImageOps.mirror(picture(1)), direction(1, 0.7), False),
        ("another screenshot", "val", picture(5), direction(2, 0.97), True),
        ("a in val", "val", picture(6), direction(0), False),
        ("like b", "val", picture(7), 0.9 * direction(1) + 0.436 * direction(9), False),
        ("c again", "val", picture(8), direction(3), False),
    ]
    photos = [Photo(name, reader(pixels), image_set=image_set) for name, image_set, pixels, *_ in rows]
    predictions = {name: Prediction(name, embedding=vector, unfamiliar=odd) for name, *_, vector, odd in rows}
    groups, across = duplicates.find_duplicates(photos, predictions, model())
    assert groups == [["a", "a again", "a in val"], ["b", "b mirrored"], ["c", "c again"]]
    assert across == {"a": "a in val", "a again": "a in val", "a in val": "a", "b": "b mirrored", "b mirrored": "b"}


def test_the_gap_has_students_interval_and_seldom_warns_by_chance():
    rng = np.random.default_rng(0)
    training, easier = rng.lognormal(size=300), rng.lognormal(-1, size=60)
    gap = gap_between("val", easier, training)
    assert gap.verdict == "easier"
    assert gap.interval == pytest.approx(tuple(stats.ttest_ind(easier, training).confidence_interval(0.99)))
    by_chance = [gap_between("val", rng.lognormal(size=20), rng.lognormal(size=200)).verdict for _ in range(1000)]
    assert by_chance.count("easier") <= 5
    many = rng.normal(size=100_000)
    assert not gap_between("val", many - 0.05, many).verdict
    assert not gap_between("val", np.full(7, 0.1), np.full(300, 0.1)).verdict


@pytest.mark.parametrize("scores", [[3.0], [0.0, 0.0], [-2.0, 5.0, 1e6], [0.00011, 0.00012], [800.0, 1900.0]])
def test_a_histogram_counts_every_score_on_any_scale(scores):
    drawn = histogram(np.array(scores))
    assert sum(bar["count"] for bar in drawn["bars"]) == len(scores)
    assert len(set(drawn["ticks"])) == len(drawn["ticks"]) > 1


def test_scores_that_follow_the_models_own_photos_match_its_bars():
    table = model().scale.table
    bars = histogram(np.interp(np.linspace(0.01, 99.99, 5000), table[2], table[1]), model().scale)["bars"]
    assert [bar["height"] for bar in bars] == pytest.approx([bar["usual"] for bar in bars], abs=1)


def inspected(count):
    """Validation is easier, and every name is hostile."""
    read, photos, predictions = reader(picture(0)), [], []
    for at in range(count):
        photos.append(Photo(f"=<i>{at}", read, (f"<u>{at % 2}",), "val" if at < count / 4 else "train"))
        predictions.append(
            Prediction(photos[-1].image, 3 + at / count, 50, unfamiliar=at % 3 == 0, reasons=("small",), heat=[[1.0]])
        )
    photos.append(Photo("cut", read))
    predictions.append(Prediction("cut", problem="cut.jpg: the file is damaged"))
    return inspection_of(Collection("<script>", photos), Scores.predicted(predictions, model()), model())


def test_a_report_warns_escapes_needs_no_network_and_pictures_a_fixed_number():
    inspection = inspected(60)
    page = inspection.html()
    for warning, begins in zip(
        inspection.warnings, ("The validation photos are easier", "20 of 60", "1 photo"), strict=True
    ):
        assert warning.startswith(begins)
    assert "predicted by a model, not measured on people" in page and "cut.jpg: the file is damaged" in page
    assert not re.search(r"<script|<u>|=<i>", page)
    assert all(url.startswith(("data:", "#")) for url in re.findall(r'(?:src|href)="([^"]*)', page))
    rows = list(csv.DictReader(base64.b64decode(re.search(r"text/csv[^,]*,([^\"]*)", page)[1]).decode().splitlines()))
    assert len(rows) == 61
    assert [rows[0][key] for key in ("image", "score", "origin", "unfamiliar")] == ["'=<i>0", "3.0", "predicted", "1"]
    assert inspected(600).html().count("<img") == page.count("<img")
    assert inspection._repr_html_().startswith("<iframe")


def test_labels_with_scores_and_no_photos_are_inspected(tmp_path):
    (tmp_path / "labels.csv").write_text("image,label\na.jpg,cat\nb.jpg,dog\n")
    (tmp_path / "scores.csv").write_text("a,900\nb,700\n")
    inspection = howhard.inspect(tmp_path / "labels.csv", scores=tmp_path / "scores.csv")
    assert inspection.photos[["image", "score"]].to_numpy().tolist() == [["b", 700], ["a", 900]]
    assert "Scores from scores.csv" in inspection.html() and "predicted to be" not in inspection.html()


def test_a_report_replaces_no_input(tmp_path):
    (tmp_path / "photos").mkdir()
    picture(0).save(photo := tmp_path / "photos" / "a.jpg")
    (scores := tmp_path / "scores.html").write_text("a,1")
    for path, inputs in ((photo, []), (photo.with_name("new.csv"), [photo.parent]), (scores, [scores])):
        with pytest.raises(HowhardError, match=r"overwrite|lies in"):
            check_page_destination(path, inputs)


def test_the_command_inspects_a_flat_folder_and_makes_no_data_folder(tmp_path):
    needs.backbone(DEFAULT_BACKBONE)
    for name, seed in (("a.png", 0), ("copy.png", 0), ("b.png", 1)):
        picture(seed).save(tmp_path / name)
    (tmp_path / "cut.jpg").write_text("no photo")
    (out := tmp_path / "report.html").write_text("<!doctype html>of an earlier run")
    command = [sys.executable, "-m", "howhard", "inspect", tmp_path, "--out", out, "--quality", "fast"]
    done = subprocess.run(
        command, env=os.environ | {"HOWHARD_DATA_DIR": str(tmp_path / "data")}, capture_output=True, text=True
    )
    assert "3 photos" in done.stdout and "cut.jpg: the file is not" in done.stderr
    assert "2 photos, in 1 group," in out.read_text() and out.read_text().count('alt="The map of') == 3
    assert not (tmp_path / "data").exists()
