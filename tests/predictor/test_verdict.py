"""Verdicts, the learning curve, and repeating a run."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import kendalltau

from howhard.errors import HowhardError
from predictor import model as model_file
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.copies import recognised
from predictor.learning import ScoredPhoto
from predictor.learning_curve import advice, learning_curve
from predictor.model import Model
from predictor.one_pass.ridge import Ridge
from predictor.rivals import NOT_DOWNLOADED, Bench, verdict_on
from predictor.training import train
from predictor.verdict import Rival, conclusions, judge
from tests.support.cluttered import cluttered_photos

pytestmark = pytest.mark.database_free
PHOTOS = cluttered_photos(140)
NAMES = [f"p{number}" for number in range(100)]
TRUTH, NOISE, MORE_NOISE = np.random.default_rng(0).normal(size=(3, 100))


def named(values, kept=slice(None)):
    return dict(zip(NAMES[kept], values[kept], strict=True))


def tau(values, kept=slice(None)):
    return pytest.approx(kendalltau(values[kept], TRUTH[kept]).statistic)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture(scope="module")
def on_edges(cache):
    return lambda photos, **more: train(photos, cache, backbones=[EDGE_BACKBONE], options={"size": 64}, **more)


@pytest.fixture(scope="module")
def trained(on_edges):
    return on_edges(PHOTOS)


def test_the_outcome_follows_the_interval():
    own = TRUTH + NOISE
    rivals = [Rival(name, named(values)) for name, values in (("a", NOISE), ("b", TRUTH), ("c", TRUTH + MORE_NOISE))]
    found = judge(named(TRUTH), named(own), rivals)["rivals"]
    assert [row["outcome"] for row in found] == ["better", "worse", "undecided"]
    assert found[1]["sentence"].startswith(f"This model is worse than b: tau {tau(own).expected:.3f} against 1.000")


def test_all_are_judged_on_the_photos_that_no_rival_learned_from():
    own, common = TRUTH + NOISE, slice(20, 70)
    rivals = [Rival("a", named(NOISE, slice(70))), Rival("few", named(NOISE, slice(29)))]
    rivals += [Rival("broken", problem="it is broken"), Rival("b", named(MORE_NOISE, slice(20, None)))]
    others = [Rival("whole", named(TRUTH)), Rival("part", named(NOISE, slice(30, None)))]
    verdict = judge(named(TRUTH), named(own), rivals, others)
    assert (verdict["photos"], verdict["tau"]) == (50, tau(own, common))
    assert [row["tau"] for row in verdict["rivals"]] == [tau(NOISE, common), None, None, tau(MORE_NOISE, common)]
    assert "No verdict against few: it learned from 41 of the 50" in verdict["rivals"][1]["sentence"]
    whole, part = verdict["others"]
    assert (whole["tau"], part["tau"], part["photos"]) == (pytest.approx(1), None, 40)
    assert part["gain"] + tau(NOISE, slice(30, 70)).expected == tau(own, slice(30, 70))


@pytest.mark.parametrize(("photos", "scores", "reason"), [(29, NOISE, "29 test photos"), (30, 0 * NOISE, "one score")])
def test_too_few_photos_or_a_constant_give_no_verdict(photos, scores, reason):
    (found,) = judge(named(TRUTH), named(TRUTH, slice(photos)), [Rival("a", named(scores))])["rivals"]
    assert (found["outcome"], found["tau"], reason in found["sentence"]) == (None, None, True)


def test_a_rival_is_scored_as_predict_would_and_never_on_what_it_knows(trained, on_edges, cache, tmp_path, monkeypatch):
    backwards = on_edges([replace(photo, score=-photo.score) for photo in PHOTOS]).model
    backwards.save(tmp_path / "bundled")
    monkeypatch.setattr(model_file, "BUNDLED", tmp_path / "bundled")
    bundled, other = verdict_on(trained, {"another seed": on_edges(PHOTOS, seed=1).model}, cache)["rivals"]
    test = [photo for photo in PHOTOS if photo.content_hash in trained.model.split["test"]]
    raw = list(backwards.scorer.raw_scores((photo.source for photo in test), "cpu"))
    assert bundled["tau"] == pytest.approx(kendalltau(raw, [photo.score for photo in test]).statistic)
    assert (bundled["outcome"], bundled["photos"], other["outcome"]) == ("better", 35, None)


def test_a_model_knows_a_test_photo_by_a_copy_here_or_elsewhere(trained, cache):
    test = [photo for photo in trained.photos if photo.content_hash in trained.model.split["test"]]
    copies = [replace(photo, name=f"copy{at}", content_hash=f"{at}" * 64) for at, photo in enumerate(test[:2])]
    bench, names = Bench(recognised([*trained.photos, *copies], cache), cache), [photo.name for photo in test]
    knowing = replace(trained.model, learned_from={copies[0].content_hash}, appearances={test[2].appearance})
    assert [photo.name for photo in bench.unseen(knowing, [*names, "copy1"])] in (
        [names[1], *names[3:]],
        [*names[3:], "copy1"],
    )


def test_nothing_is_downloaded_for_a_verdict(trained, cache, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.snapshot_download", pytest.fail)
    assert NOT_DOWNLOADED in conclusions(trained.model.card, verdict_on(trained, {}, cache))[0]


@pytest.mark.parametrize(
    ("width", "opening"), [(200, "More photos should still help"), (2, "More photos are unlikely")]
)
def test_the_curve_tells_a_model_that_still_learns_from_one_that_has_finished(width, opening):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(5400, width)).astype(np.float32)
    scores = features.sum(axis=1) / width**0.5 + rng.normal(0, 0.7, 5400)

    def fitted(rows):
        return features @ Ridge(features[rows]).fit(scores[rows]).weights

    photos = [ScoredPhoto(str(at), str(at), bytes, scores[at]) for at in range(400)]
    curve = learning_curve(photos, Ridge(features[:400]).fit(scores[:400]).left_out, fitted)
    assert advice({"learning_curve": curve}).startswith(opening)
    assert [point["photos"] for point in curve["points"]] == [50, 100, 200, 400]
    for point in curve["points"]:
        on_new_photos = kendalltau(fitted(np.arange(point["photos"]))[400:], scores[400:]).statistic
        assert point["tau"] == pytest.approx(on_new_photos, abs=0.07)


def test_the_curve_ends_at_the_model_and_leaves_the_test_photos_alone(trained, on_edges):
    curve, tested = trained.model.card["learning_curve"], trained.model.split["test"]
    learned = [(photo.score, trained.left_out[photo.name]) for photo in PHOTOS if photo.content_hash not in tested]
    assert curve["points"][-1] == {"photos": 105, "tau": pytest.approx(kendalltau(*zip(*learned, strict=True))[0])}
    turned = [replace(photo, score=-photo.score) if photo.content_hash in tested else photo for photo in PHOTOS]
    assert on_edges(turned).model.card["learning_curve"] == curve
    assert on_edges(PHOTOS[:76]).model.card["learning_curve"] is None


def test_a_run_is_repeated_on_its_own_photos_under_any_names(on_edges):
    first = Model.from_bytes(on_edges(PHOTOS[:40], seed=3).model.to_bytes(), "first")
    renamed = [replace(photo, name=photo.content_hash) for photo in PHOTOS[:50]][::-1]
    again = on_edges(renamed, repeating=first).model
    assert again.split == first.split
    np.testing.assert_array_equal(again.scorer.weights, first.scorer.weights)
    assert (again.card["repeats"]["same_scores"], again.card["repeats"]["photos_left_out"]) == (True, 10)
    rescored = [replace(PHOTOS[0], score=9), *PHOTOS[1:40]]
    assert not on_edges(rescored, repeating=first).model.card["repeats"]["same_scores"]
    with pytest.raises(HowhardError, match=f"1 of its 40 photos are not here .* {PHOTOS[0].content_hash}"):
        on_edges(PHOTOS[1:], repeating=first)
    with pytest.raises(HowhardError, match="it had 0 unscored photos"):
        on_edges(PHOTOS, repeating=first, unscored=PHOTOS[-1:])
