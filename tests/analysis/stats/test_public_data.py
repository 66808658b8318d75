"""The paper's tables, from the public data in ../shared."""

import io
import json

import pandas as pd
import pytest

import howhard
from annotation.models import Question
from tests.support.needs import shared
from tests.support.studies import command

TABLE_2 = {
    "objects": 0.333,
    "area": -0.287,
    "non_centeredness": 0.298,
    "classes": 0.346,
    "truncated": 0.218,
    "occluded": 0.253,
    "difficult": 0.205,
}
TABLE_3 = {
    **{"bird": 3.081, "cat": 3.133, "aeroplane": 3.155, "dog": 3.208, "horse": 3.244, "sheep": 3.245, "cow": 3.282},
    **{"motorbike": 3.355, "train": 3.360, "person": 3.398, "bicycle": 3.414, "boat": 3.441, "car": 3.463},
    **{"bus": 3.504, "sofa": 3.542, "bottle": 3.550, "tvmonitor": 3.570, "diningtable": 3.571, "chair": 3.583},
    "pottedplant": 3.641,
}


@pytest.mark.database_free
@pytest.mark.django_db
def test_tables_2_and_3_on_pascal_voc():
    assert "8,076 images have no file" in command("import_images", "voc", shared("data/VOC2012"))[0]
    command("import_scores", "voc", shared("data/VSD_dataset.csv"))
    report = json.loads(command("report", "voc", "--json")[0])
    assert (report["images"], report["agreement"]) == (11_540, None)
    assert {name: round(row["score"], 3) for name, row in report["classes"].items()} == TABLE_3
    assert {name: report["properties"][name]["tau"] for name in TABLE_2} == pytest.approx(TABLE_2, abs=0.005)
    assert report["properties"]["combined"]["tau"] >= 0.36

    shown = Question.objects.exclude(image__content_hash="").values_list("category__name", "true_answer")
    assert pd.DataFrame(list(shown)).groupby(0)[1].mean().between(0.49, 0.51).all()


@pytest.mark.django_db
@pytest.mark.database_free
def test_real_times_from_elsewhere_give_the_agreement_and_the_scores_of_the_python_function():
    path = shared("data/human-times.csv")
    assert "131 responses have no time" in command("import_responses", "times", path)[0]
    found = json.loads(command("report", "times", "--json")[0])["agreement"]
    assert (round(found["mean"], 3), round(found["sd"], 3), found["annotators"], found["images"]) == (
        0.309,
        0.044,
        10,
        1158,
    )
    for method in ("paper", "model"):
        command("score", "times", "--method", method)
        stored = pd.read_csv(io.StringIO(command("export", "times", "scores")[0])).set_index("image")["score"]
        direct = howhard.score(pd.read_csv(path), method=method).set_index("image")["score"]
        pd.testing.assert_series_equal(stored.sort_index(), direct.sort_index())
