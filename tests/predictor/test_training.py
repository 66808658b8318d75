from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from howhard.errors import HowhardError
from predictor import model as model_file
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.model import Model
from predictor.reasons import Reasons
from predictor.splits import folds_by_key, split_by_key
from predictor.training import check_unseen, train
from tests.support.cluttered import cluttered_photos, seed_that_tests_first

pytestmark = pytest.mark.database_free
PHOTOS = cluttered_photos(64)


@pytest.fixture(scope="module")
def on_edges(tmp_path_factory):
    cache = tmp_path_factory.mktemp("features")
    return lambda photos, **more: train(photos, cache, **{"backbones": [EDGE_BACKBONE], **more})


@pytest.fixture(scope="module")
def trained(on_edges):
    return on_edges(PHOTOS[:48])


@pytest.fixture
def as_bundled(trained, tmp_path, monkeypatch):
    trained.model.save(tmp_path / "bundled")
    monkeypatch.setattr(model_file, "BUNDLED", tmp_path / "bundled")


def test_it_learns_clutter_and_reports_the_figures_of_its_test_photos(trained):
    names, true, predicted, _ = zip(*(row for row in trained.predictions if row[3] == "test"), strict=True)
    card = trained.model.card
    assert card["photos"] == {"train": 24, "validation": 12, "test": 12}
    assert card["test_tau"] == pytest.approx(stats.kendalltau(true, predicted).statistic)
    assert card["test_mse"] == pytest.approx(np.mean(np.subtract(true, predicted) ** 2))
    assert card["test_tau"] > 0.7
    assert card["test_mse"] < card["test_mse_of_the_mean"] / 4
    assert trained.model.learned_from == {p.content_hash for p in PHOTOS[:48] if p.name not in names}


def test_test_scores_have_no_say_in_the_model_and_features_come_from_the_cache(trained, on_edges):
    tested = {row[0] for row in trained.predictions if row[3] == "test"}
    photos = [replace(p, source=pytest.fail, score=-p.score if p.name in tested else p.score) for p in PHOTOS[:48]]
    again = on_edges(photos).model
    np.testing.assert_array_equal(again.scorer.weights, trained.model.scorer.weights)
    np.testing.assert_array_equal(again.scale.table, trained.model.scale.table)
    assert again.card["test_tau"] == pytest.approx(-trained.model.card["test_tau"])


def test_a_killed_extraction_goes_on_where_it_stopped(tmp_path):
    def kill(step, done, total):
        if step == "Extracting features" and done == 5:
            raise KeyboardInterrupt

    read = set()
    photos = [replace(p, source=lambda p=p: read.add(p.name) or p.source()) for p in PHOTOS[:12]]
    with pytest.raises(KeyboardInterrupt):
        train(photos, tmp_path, backbones=[EDGE_BACKBONE], progress=kill)
    read.clear()
    train(photos, tmp_path, backbones=[EDGE_BACKBONE])
    assert len(read) == 7


def test_copies_of_a_photo_do_not_vouch_for_each_other(on_edges):
    rng = np.random.default_rng(0)
    noise = [replace(photo, score=rng.normal()) for photo in PHOTOS]
    once, thrice = on_edges(noise).model, on_edges(noise * 3).model
    np.testing.assert_allclose(thrice.scorer.weights, once.scorer.weights, atol=1e-6)


def test_a_small_study_starts_from_the_bundled_model_on_its_own_scale(trained, on_edges, as_bundled):
    photos = [replace(photo, score=1000 * photo.score) for photo in PHOTOS[48:]]
    started = on_edges(photos)
    assert started.model.card["started_from_bundled"]
    assert started.model.learned_from > trained.model.learned_from
    true, predicted = np.array([row[1:3] for row in started.predictions]).T
    assert np.abs(true - predicted).mean() < true.std() / 3
    assert not on_edges(photos, options={"from_scratch": True}).model.card["started_from_bundled"]


@pytest.mark.parametrize("for_testing", [True, False])
def test_it_does_not_start_from_a_model_that_knows_one_of_its_photos(trained, on_edges, as_bundled, for_testing):
    known = next(photo for photo in PHOTOS if photo.content_hash in trained.model.learned_from)
    photos = [known, *PHOTOS[48:]]
    assert not on_edges(photos, seed=seed_that_tests_first(photos, for_testing)).model.card["started_from_bundled"]


def test_an_evaluation_refuses_photos_that_the_model_learned_from(trained):
    with pytest.raises(HowhardError, match="learned from 1 of the photos"):
        check_unseen(trained.model.learned_from, (), [replace(PHOTOS[0], content_hash=min(trained.model.learned_from))])


@pytest.mark.parametrize(
    ("photos", "more", "cause"),
    [
        (PHOTOS[:11], {}, "at least 12"),
        ([replace(photo, score=3) for photo in PHOTOS], {}, "nothing to learn"),
        (PHOTOS, {"options": {"epochs": 3}}, "no option 'epochs'"),
        (PHOTOS, {"options": {"size": 3}}, "size must be"),
        (PHOTOS, {"backbones": ["a", "b"]}, "one backbone"),
        (PHOTOS, {"recipe": "other"}, "no recipe 'other'"),
        ([*PHOTOS[:12], replace(PHOTOS[12], content_hash="0" * 64, source=bytes)], {}, "image p012: the file is not"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(on_edges, photos, more, cause):
    with pytest.raises(HowhardError, match=cause):
        on_edges(photos, **more)


@given(st.lists(st.text("abc", max_size=3), max_size=40))
def test_splits_and_folds_cover_everything_and_never_part_twins(keys):
    split = split_by_key(keys)
    parts = [{keys[at] for at in part} for part in split]
    assert sorted(np.concatenate(split)) == list(range(len(keys)))
    assert sum(map(len, parts)) == len(set(keys))
    assert parts == [{keys[::-1][at] for at in part} for part in split_by_key(keys[::-1])]
    assert len(set(zip(keys, folds_by_key(keys, 3), strict=True))) == len(set(keys))


def test_a_model_file_comes_back_whole_and_bad_ones_are_named(trained, tmp_path, monkeypatch):
    trained.model.save(path := tmp_path / "model")
    loaded = Model.load(path)
    assert (loaded.card, loaded.learned_from) == (trained.model.card, trained.model.learned_from)
    assert loaded.scorer.extractor == trained.model.scorer.extractor
    np.testing.assert_array_equal(loaded.scorer.weights, trained.model.scorer.weights)
    np.testing.assert_array_equal(loaded.scale.table, trained.model.scale.table)
    with pytest.raises(HowhardError, match="cut: this is not a howhard model file"):
        Model.from_bytes(path.read_bytes()[:-9], "cut")
    monkeypatch.setattr(model_file, "FORMAT_VERSION", 0)
    with pytest.raises(HowhardError, match="upgrade howhard"):
        Model.load(path)


def test_a_model_on_the_bundled_ones_features_gets_its_reasons(trained, on_edges, tmp_path, monkeypatch):
    reasons = Reasons(np.zeros((len(trained.model.scorer.weights), 5)), np.array([1.0, -1, 2, -1, -1]))
    replace(trained.model, reasons=reasons).save(tmp_path / "bundled")
    monkeypatch.setattr(model_file, "BUNDLED", tmp_path / "bundled")
    assert on_edges(PHOTOS[48:64]).model.reasons(trained.model.scorer.weights) == ("small objects", "many objects")
    assert on_edges(PHOTOS[48:64], options={"from_scratch": True}).model.reasons
    assert on_edges(PHOTOS[48:64], options={"size": 64}).model.reasons is None


def test_a_correction_takes_the_bundled_models_size_and_any_other_model_its_own(on_edges, tmp_path, monkeypatch):
    on_edges(PHOTOS[:16], options={"size": 64}).model.save(tmp_path / "bundled")
    monkeypatch.setattr(model_file, "BUNDLED", tmp_path / "bundled")
    models = [on_edges(PHOTOS[48:64], options=each).model for each in ({}, {"size": 224}, {"from_scratch": True})]
    found = [(model.card["started_from_bundled"], model.scorer.extractor.spec.size) for model in models]
    assert found == [(True, 64), (False, 224), (False, 224)]
