import json
from collections import Counter
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import kendalltau

from howhard.errors import HowhardError
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.comparison.across_classes import split_across_classes
from predictor.comparison.class_split import PAPER_SPLIT, ClassSplit, fewest_mixed, split_classes
from predictor.comparison.contenders import Contender, learner_row
from predictor.comparison.table import compare
from predictor.copies import recognised
from predictor.learning import Fit, TrainingData
from predictor.paper_recipe.crops import Crops
from predictor.recipes import learner
from predictor.splits import split_by_key
from predictor.training import train
from tests.support.cluttered import cluttered_photos
from tests.support.needs import shared
from tests.support.tiny_network import write_backbone

pytestmark = pytest.mark.database_free
PHOTOS = cluttered_photos(80)
VOC = sorted(PAPER_SPLIT.seen | PAPER_SPLIT.unseen)
CLASSES = {photo.name: {VOC[number % 20]} for number, photo in enumerate(PHOTOS)} | {"p000": {"cat", "dog"}}


@pytest.fixture(autouse=True, scope="module")
def few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("predictor.metrics.RESAMPLES", 30)
        yield


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    backbones = [write_backbone(folder / f"net{seed}", seed=seed) for seed in (0, 1)]
    return {"cache_dir": folder / "cache", "backbones": backbones, "crops": Crops(crop_size=32), "device": "cpu"}


@pytest.fixture(scope="module")
def given_data():
    return []


@pytest.fixture(scope="module")
def table(setting, given_data):
    def oracle(training_data):
        """Knows every score, on a scale of its own."""
        given_data.append(training_data)
        raw = {photo.source: 1000 * photo.score for photo in PHOTOS}
        scorer = SimpleNamespace(raw_scores=lambda sources, device: map(raw.get, sources))
        return Fit(
            scorer, np.array([raw[photo.source] for photo in training_data.validation]), "none", {"regressor": "none"}
        )

    return compare(PHOTOS, CLASSES, contenders=[Contender("oracle", "Oracle", oracle)], **setting)


def by_key(section):
    return {row["key"]: row for row in section["rows"]}


def named(names):
    return [photo for photo in PHOTOS if photo.name in names]


def test_the_table_has_every_row_of_the_papers_and_finds_the_planted_cause(table):
    rows = by_key(json.loads(json.dumps(table, allow_nan=False)))
    assert len(rows) == 16
    assert [key for key, row in rows.items() if not row["paper"]] == ["oracle"]
    assert "near comparison" in table["paper_note"]
    assert table["photos"] == {"train": 40, "validation": 20, "test": 20}
    assert rows["area"]["tau"] is None
    assert rows["area"]["mse"] == pytest.approx(table["mse_of_the_mean"], rel=0.05)
    assert rows["random"]["interval"][0] < 0 < rows["random"]["interval"][1]
    assert all(rows[key]["tau"] > 0.7 for key in ("edges", "segments", "combination", "joined"))
    assert rows["combination"]["mse"] < table["mse_of_the_mean"] / 4 < rows["random"]["mse"]


def test_figures_can_be_worked_out_from_the_stored_split(table):
    test = named(table["split"]["test"])
    tau = kendalltau([len(photo.source()) for photo in test], [photo.score for photo in test]).statistic
    assert by_key(table)["file_size"]["tau"] == pytest.approx(tau)


@pytest.mark.parametrize(
    ("key", "backbones", "options"),
    [
        ("first.krr", slice(1), {"regressor": "krr", "pyramid": False, "flip": False}),
        ("second.pyramid", slice(1, 2), {"flip": False}),
        ("joined", slice(2), {}),
    ],
)
def test_a_row_is_what_training_with_its_options_gives(table, setting, key, backbones, options):
    chosen = setting["backbones"][backbones], {"crop_size": 32, **options}
    card = train(PHOTOS, setting["cache_dir"], "paper", *chosen).model.card
    assert by_key(table)[key]["mse"] == pytest.approx(card["test_mse"], rel=0.02)
    assert table["mse_of_the_mean"] == card["test_mse_of_the_mean"]


def test_the_default_model_has_one_mse_in_training_and_in_the_table(setting):
    photos, cache = recognised(PHOTOS, setting["cache_dir"]), setting["cache_dir"]
    split = split_by_key([photo.cluster for photo in photos])
    contender, template = Contender("default", "", learner("default")), TrainingData((), (), cache, (EDGE_BACKBONE,))
    row = learner_row(contender, photos, split, template).figures(np.array([photo.score for photo in photos]), split)
    card = train(PHOTOS, cache, backbones=[EDGE_BACKBONE]).model.card
    assert (row["mse"], row["tau"]) == pytest.approx((card["test_mse"], card["test_tau"]))


def test_a_learner_sees_no_test_photo_and_is_put_on_peoples_scale(table, given_data):
    for training_data, section in zip(given_data, (table, table["across_classes"]), strict=True):
        assert [photo.name for photo in training_data.train] == section["split"]["train"]
        assert [photo.name for photo in training_data.validation] == section["split"]["validation"]
        assert not {*training_data.train, *training_data.validation} & {*named(section["split"]["test"])}
        assert training_data.held_out == {photo.content_hash for photo in named(section["split"]["test"])}
        assert by_key(section)["oracle"]["tau"] == pytest.approx(1)
        assert by_key(section)["oracle"]["mse"] < section["mse_of_the_mean"] / 4


def test_a_learner_that_already_knew_a_test_photo_is_refused(setting):
    def warm(training_data):
        return Fit(None, np.zeros(20), "none", {}, inherited=frozenset(photo.content_hash for photo in PHOTOS))

    with pytest.raises(HowhardError, match="Warm started from a model that learned from 20 test photos"):
        compare(PHOTOS, CLASSES, contenders=[Contender("warm", "Warm", warm)], **setting)


def test_the_test_photos_scores_choose_nothing(table, setting):
    turned = [replace(p, score=-p.score) if p.name in table["split"]["test"] else p for p in PHOTOS]
    again = compare(turned, CLASSES, measured_on_people=False, **setting)
    for row, before in zip(again["rows"], table["rows"], strict=False):
        assert (row["details"], row["validation_tau"]) == (before["details"], before["validation_tau"])
        assert (row["tau"] or 0) == pytest.approx(-(before["tau"] or 0))
    assert again["paper_note"] is None
    assert not any(row["paper"] for row in again["rows"] + again["across_classes"]["rows"])


def test_across_classes_no_class_is_on_both_sides(table):
    across = table["across_classes"]
    held = {part: set().union(*(CLASSES[name] for name in names)) for part, names in across["split"].items()}
    assert held["train"] | held["validation"] == PAPER_SPLIT.seen
    assert held["test"] == PAPER_SPLIT.unseen
    assert across["left_out"] == {"mixed": 1, "unlabelled": 0}
    assert [(row["paper"] or {}).get("tau") for row in across["rows"]] == [0.270, 0.427, None]


def test_copies_of_a_photo_with_labels_of_both_sides_are_left_out():
    copy = replace(PHOTOS[1], name="copy")
    assert split_across_classes([*PHOTOS, copy], CLASSES | {"copy": {"cat"}}, 0)[1]["left_out"]["mixed"] == 3


@pytest.mark.parametrize("classes", [{}, {photo.name: {"cat"} for photo in PHOTOS}, {"p000": {"a"}, "p001": {"b"}}])
def test_without_two_sets_of_classes_there_is_no_such_test(classes):
    assert split_across_classes(PHOTOS, classes, 0)[0] is None


def test_the_papers_split_leaves_out_1601_images_and_the_search_does_as_well():
    images = [
        {
            item.findtext("name")
            for item in ElementTree.parse(path).findall("object")
            if item.findtext("difficult") != "1"
        }
        for path in shared("data/VOC2012/Annotations").glob("*.xml")
    ]
    assert len(images) == 11_540
    assert Counter(map(split_classes(images).side, images))["mixed"] == 1601
    assert Counter(map(fewest_mixed(images).side, images))["mixed"] <= 1601


def test_the_search_finds_what_trying_every_split_finds():
    rng, names = np.random.default_rng(0), frozenset("abcdefgh")
    images = [set(rng.choice(sorted(names), rng.integers(1, 3))) for _ in range(300)]
    every = [ClassSplit(frozenset(half), names.difference(half)) for half in combinations(names, 4)]
    found = Counter(map(split_classes(images).side, images))
    assert found["mixed"] == min(Counter(map(split.side, images))["mixed"] for split in every)
    assert found["seen"] >= found["unseen"]


def test_the_search_keeps_both_sides_large():
    images = [{"a"}] * 40 + [{"b"}] * 40 + [{"a", "b"}] * 5 + [{"rare"}, {"rarer"}]
    assert len(split_classes(images).seen & {"a", "b"}) == 1


@pytest.mark.parametrize(
    ("photos", "seed", "message"),
    [
        (PHOTOS[:10] * 3, 0, "at least 20 different scored photos with a file; found 10"),
        ([replace(photo, score=3.0) for photo in PHOTOS], 0, "the same score"),
        (PHOTOS, -1, "0 or more"),
    ],
)
def test_what_cannot_be_compared_is_refused(photos, seed, message, setting):
    with pytest.raises(HowhardError, match=message):
        compare(photos, CLASSES, seed=seed, **setting)
