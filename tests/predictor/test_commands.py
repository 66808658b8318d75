"""`python -m predictor`, and the arguments that it shares with `howhard`."""

import csv
import subprocess
import sys

import pytest

from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor.__main__ import main
from predictor.commands.scored_folder import read_scored_folder
from predictor.model import BUNDLED, Model
from tests.support.datasets import picture
from tests.support.needs import ROOT
from tests.support.studies import command
from tests.support.tiny_network import write_backbone

pytestmark = pytest.mark.database_free
TRAIN = ["train", "photos", "scores.csv", "--out", "model", "--cache", "cache"]
EDGES = ["--backbone", "builtin/edges"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "photos").mkdir()
    for number in range(32):
        picture(number, clutter=2 + number).save(tmp_path / "photos" / f"p{number:02}.jpg")
    rows = "".join(f"C:\\study\\p{number:02}.JPG;{2 + number / 16}\n" for number in range(33))
    (tmp_path / "scores.csv").write_text("File;Difficulty\n" + rows.replace(".", ",").replace(",JPG", ".JPG"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_it_trains_and_predicts_with_neither_django_nor_torch():
    code = f"""if True:
        import runpy, sys
        sys.path.insert(0, {str(ROOT)!r})
        import predictor.comparison.table, predictor.finetuning.learner, predictor.paper_recipe.learner
        for sys.argv[1:] in ({TRAIN + EDGES}, ["predict", "photos/p07.jpg", "--model", "model"]):
            runpy.run_module("predictor", run_name="__main__")
        assert not {{"django", "celery", "torch"}} & set(sys.modules)
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Photos: 16 to train, 8 to validate, 8 to test." in done.stdout
    assert "passed over 1 rows" in done.stderr
    assert done.stdout.endswith(command("predict", "photos/p07.jpg", "--model", "model")[0])


def test_a_huge_score_is_refused_by_its_line(folder):
    (folder / "scores.csv").write_text("image,score\np00,1\np01,1e308\n")
    with pytest.raises(HowhardError, match="line 3: the score 1e308 is beyond the limit"):
        read_scored_folder(folder / "photos", folder / "scores.csv", print)


def test_a_fine_tuned_model_goes_through_its_file(folder, capsys):
    backbone = write_backbone(folder / "backbone")
    settings = [
        "--set",
        "epochs=1",
        "--set",
        "size=32",
        "--set",
        "learning-rate=2e-3",
        "--set",
        "teacher=builtin/edges",
    ]
    (folder / "more").mkdir()
    picture(40, clutter=9).save(extra := folder / "more" / "extra.jpg")
    command = [*TRAIN, "--recipe", "finetuned", "--backbone", backbone, "--from-scratch", *settings]
    main([*command, "--unscored", "more", "--unscored", "photos"])
    card, said = (model := Model.load(folder / "model")).card, capsys.readouterr().out
    assert (card["recipe"], card["settings"]["learning_rate"], card["settings"]["from_scratch"]) == (
        "finetuned",
        0.002,
        True,
    )
    assert f"Test tau {card['test_tau']:.3f} (95% interval" in said
    assert "learned from 1 unscored photos, labelled by its teacher; 32 more were" in said
    assert content_hash(extra.read_bytes()) in model.learned_from
    for mistake, cause in [
        ([*TRAIN, "--unscored", "more"], "only --recipe finetuned"),
        ([*command, "--unscored", "absent"], "absent: no such folder"),
        ([*command, "--unscored", "more", "--out", str(extra)], "extra.jpg"),
    ]:
        with pytest.raises(SystemExit, match=cause):
            main(mistake)

    (folder / "backbone" / "model.safetensors").unlink()  # the model's file holds all that it needs
    main(["predict", "photos", "--model", "model", "--details"])
    header, *rows = csv.reader(capsys.readouterr().out.splitlines())
    assert header == ["image", "score", "percentile", "low", "high", "unfamiliar", "reasons"]
    assert [row[0] for row in rows] == [f"p{number:02}" for number in range(32)]
    for score, percentile, low, high in (map(float, row[1:5]) for row in rows):
        assert low <= score <= high
        assert 0 <= percentile <= 100
    assert [row[5] for row in rows].count("0") >= 28  # its own photos are familiar


def test_a_model_file_is_enough_to_repeat_its_run(folder, capsys):
    main([*TRAIN, *EDGES, "--seed", "5", "--set", "size=64"])
    for number in range(32):  # a colleague's files have other names, in another order
        (folder / "photos" / f"p{number:02}.jpg").rename(folder / "photos" / f"q{99 - number}.jpg")
    (folder / "scores.csv").write_text("image,score\n" + "".join(f"q{99 - n},{2 + n / 16}\n" for n in range(32)))
    main([*TRAIN, "--out", "again", "--repeat", "model", "--against", "model"])
    first, again = (Model.load(folder / name) for name in ("model", "again"))
    rounded = {name: pytest.approx(again.card[name], rel=1e-3) for name in ("test_mse", "test_mse_of_the_mean")}
    assert first.card | {"repeats": again.card["repeats"]} == again.card | rounded
    said = capsys.readouterr().out
    assert "the recorded split, and the same scores" in said
    assert "No verdict against model: there are 8 test photos" in said
    for more, cause in ((["--out", "other", "--seed", "1"], "leave them out"), ([], "model")):
        with pytest.raises(SystemExit, match=cause):
            main([*TRAIN, "--repeat", "model", *more])
    assert Model.load(folder / "model").card == first.card


def test_simulated_scores_mark_the_model(folder, capsys):
    (folder / "scores.csv").write_text("image,score,simulated\n" + "".join(f"p{n:02},{n},1\n" for n in range(32)))
    main(TRAIN + EDGES)
    assert "(simulated annotators)" in capsys.readouterr().out
    main(["predict", "photos/p00.jpg", "--model", "model"])
    assert "simulated annotators" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "table", "cause"),
    [
        (TRAIN[:3], None, "required: --out"),
        ([*TRAIN, "--set", "epochs"], None, "'epochs' is not NAME=VALUE"),
        ([*TRAIN, "--recipe", "best"], None, "invalid choice"),
        ([*TRAIN, "--out", "gone/model"], None, "the folder gone does not exist"),
        (["train", "gone", *TRAIN[2:]], None, "gone: no such folder"),
        (["train", "photos", "gone.csv", *TRAIN[3:]], None, "gone.csv: No such file"),
        (TRAIN, "image,score\ncat,3\n", "no row gives a score to a photo of photos, which has ids such as 'p00'"),
        (TRAIN, "image,score\np01,3\np01.jpg,4\n", "line 3: the image p01 has another score on line 2"),
        ([*TRAIN, "--repeat", str(BUNDLED)], None, "this model records no split"),
        ([*TRAIN, "--against", "scores.csv"], None, "scores.csv: this is not a howhard model file"),
        (TRAIN + EDGES, "image,score\np01,3\n", "training needs at least 12"),
    ],
)
def test_a_mistake_is_one_line(folder, arguments, table, cause):
    if table:
        (folder / "scores.csv").write_text(table)
    with pytest.raises(SystemExit, match=cause) as exit:
        main(arguments)
    assert "\n" not in str(exit.value)
