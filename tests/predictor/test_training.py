from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.svm import NuSVR

from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor import model as model_file
from predictor.model import Model
from predictor.recipe import EDGE_BACKBONE, Recipe
from predictor.splits import split_by_key
from predictor.svr import LinearNuSVR
from predictor.training import ScoredPhoto, check_unseen, train
from tests.support.datasets import encoded, picture

pytestmark = pytest.mark.database_free
EDGES = Recipe(EDGE_BACKBONE)


def cluttered_photos(count=48):
    files = [encoded(picture(number, clutter=1 + number)) for number in range(count)]
    return [ScoredPhoto(str(n), content_hash(data), lambda data=data: data, 2 + n / 20) for n, data in enumerate(files)]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def trained(cache):
    return train(cluttered_photos(), EDGES, cache)


def test_the_folded_weights_predict_as_libsvm_does():
    rng = np.random.default_rng(0)
    features, new = rng.normal(5, 3, (60, 9)), rng.normal(5, 3, (10, 9))
    scores = 100 + 7 * features[:, 0] + rng.normal(size=60)
    scale = features.std(axis=0) * 3
    svr = NuSVR(kernel="linear", C=1, tol=1e-6).fit((features - features.mean(axis=0)) / scale, stats.zscore(scores))
    expected = svr.predict((new - features.mean(axis=0)) / scale) * scores.std() + scores.mean()
    np.testing.assert_allclose(LinearNuSVR(features, scores).fit(1)(new), expected, atol=0.1)


def test_it_learns_clutter_and_reports_the_figures_of_its_test_photos(trained):
    names, true, predicted, _ = zip(*(row for row in trained.predictions if row[3] == "test"), strict=True)
    card = trained.model.card
    assert card["photos"] == {"train": 24, "validation": 12, "test": 12}
    assert card["test_tau"] == pytest.approx(stats.kendalltau(true, predicted).statistic)
    assert card["test_mse"] == pytest.approx(np.mean(np.subtract(true, predicted) ** 2))
    assert card["test_tau"] > 0.7
    assert trained.model.learned_from == {p.content_hash for p in cluttered_photos() if p.name not in names}


def test_test_scores_have_no_say_in_the_model_and_features_come_from_the_cache(trained, cache):
    tested = {row[0] for row in trained.predictions if row[3] == "test"}
    photos = [
        replace(p, source=pytest.fail, score=-p.score if p.name in tested else p.score) for p in cluttered_photos()
    ]
    again = train(photos, EDGES, cache).model
    np.testing.assert_array_equal(again.head.weights, trained.model.head.weights)
    assert again.card["test_tau"] == pytest.approx(-trained.model.card["test_tau"])


def test_an_evaluation_refuses_photos_that_the_model_learned_from(trained):
    with pytest.raises(HowhardError, match="learned from 1 of the photos"):
        check_unseen(trained.model.learned_from, [min(trained.model.learned_from)])


def test_too_few_photos_or_equal_scores_are_refused(cache):
    with pytest.raises(HowhardError, match="at least 12"):
        train(cluttered_photos(11), EDGES, cache)
    with pytest.raises(HowhardError, match="nothing to learn"):
        train([replace(photo, score=3) for photo in cluttered_photos()], EDGES, cache)


@given(st.lists(st.text("abc", max_size=3), max_size=40))
def test_a_split_covers_everything_and_never_parts_twins(keys):
    split = split_by_key(keys)
    parts = [{keys[at] for at in part} for part in split]
    assert sorted(np.concatenate(split)) == list(range(len(keys)))
    assert sum(map(len, parts)) == len(set(keys))
    assert parts == [{keys[::-1][at] for at in part} for part in split_by_key(keys[::-1])]


def test_a_model_file_comes_back_whole_and_bad_ones_are_named(trained, tmp_path, monkeypatch):
    trained.model.save(path := tmp_path / "model")
    loaded = Model.load(path)
    assert (loaded.recipe, loaded.card, loaded.learned_from) == (EDGES, trained.model.card, trained.model.learned_from)
    np.testing.assert_array_equal(loaded.head.weights, trained.model.head.weights)
    with pytest.raises(HowhardError, match="cut: this is not a howhard model file"):
        Model.from_bytes(path.read_bytes()[:-9], "cut")
    monkeypatch.setattr(model_file, "FORMAT_VERSION", 0)
    with pytest.raises(HowhardError, match="upgrade howhard"):
        Model.load(path)
