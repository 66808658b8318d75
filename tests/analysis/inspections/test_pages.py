"""A study's report and split, beside those of the commands on the same files."""

import io

import pandas as pd
import pytest

import howhard
from analysis.predictors.predicting import loaded
from analysis.scores.predicted import Predictor
from annotation.models import Study
from howhard.jobs.models import Job
from howhard.jobs.running import run_job
from tests.support.datasets import simple_labels, write_voc
from tests.support.studies import command

pytestmark = pytest.mark.django_db
PAGE = "/studies/pets/inspect/"


def import_scores(folder, step):
    (table := folder / f"by-{step}.csv").write_text("".join(f"img{n:03},{n * step % 24 / 8}\n" for n in range(23)))
    command("import_scores", "pets", table)
    return table


def make(client, what, **fields):
    for _ in range(2):  # a double click
        client.post(PAGE, {"make": what, **fields})
    run_job(Job.objects.get(state=Job.State.QUEUED).pk)
    return client.get(PAGE).text


@pytest.mark.database_free
def test_they_follow_the_active_scores_and_the_labels(admin_client, tmp_path, monkeypatch):
    write_voc(folder := tmp_path / "pets", simple_labels(24), absent=["img005"])
    command("import_images", "pets", folder)
    assert "Make the report" not in admin_client.get(PAGE).text
    for step, choices in ((5, {"levels": 3, "balance": "class"}), (7, {"levels": 2, "balance": "none"})):
        table = import_scores(tmp_path, step)
        assert ("have changed since this split" in admin_client.get(PAGE).text) == (step == 7)
        assert "such as img023" in make(admin_client, "split", **choices)
        reply = admin_client.get(f"{PAGE}levels.csv")
        assert "pets-imported-levels.csv" in reply["Content-Disposition"]
        expected = howhard.split(folder, table, **choices).photos
        pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(reply.getvalue())), expected, check_dtype=False)
    assert "24 levels need at least 24" in make(admin_client, "split", levels=24)
    assert "make it again" in admin_client.get(f"{PAGE}levels.csv", follow=True).text

    command("train", "pets", "--backbone", "builtin/edges")  # which is quicker than the bundled model
    stored = Study.objects.get().stored_models.get()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("analysis.inspections.studies.predictor_for", lambda *_: Predictor(loaded(stored.file_name)))
        assert "23 photos, median score 1.38. Imported scores" in make(admin_client, "report")
    page = admin_client.get(f"{PAGE}report.html").getvalue().decode()
    assert all(words in page for words in ("imported from by-7.csv", "such as img005", "data:image/webp"))

    admin_client.post("/api/v1/studies/pets/scores/predict", {"model": stored.pk, "use": True}, "application/json")
    run_job(Job.objects.get(state=Job.State.QUEUED).pk)
    monkeypatch.setattr("predictor.model.Model.load", None)  # the report takes the model that predicted the set
    assert f"predicted by model {stored.pk} of pets" in make(admin_client, "report")
