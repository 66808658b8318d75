"""What a fine-tuned network is given to learn."""

from dataclasses import replace
from functools import partial
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import stats

from howhard.errors import HowhardError
from howhard.files.photos import content_hash
from predictor.copies import recognised
from predictor.finetuning.settings import Settings
from predictor.finetuning.teacher import plan_lesson
from predictor.learning import Photo, TrainingData
from predictor.one_pass import learner as default_recipe
from predictor.one_pass.ridge import floored
from tests.support.cluttered import cluttered_photos
from tests.support.datasets import encoded

pytestmark = pytest.mark.database_free
EDGES = Settings(teacher="builtin/edges")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return recognised(cluttered_photos(60), tmp_path_factory.mktemp("appearances"))


@pytest.fixture(scope="module")
def data(photos, tmp_path_factory):
    unscored = [Photo(photo.name, photo.content_hash, photo.source) for photo in photos[40:]]
    given = TrainingData(photos[:30], photos[30:35], tmp_path_factory.mktemp("cache"), device="cpu", unscored=unscored)
    return given.holding_out(photos[35:40])


def saved_again(photo, change=lambda image: image):
    file = encoded(change(Image.open(BytesIO(photo.source()))), "JPEG")
    return Photo(f"{photo.name}.jpg", content_hash(file), partial(bytes, file))


def test_the_teacher_scores_the_unscored_photos_and_reads_no_held_out_one(data, photos):
    unreadable = [replace(photo, source=None, score=np.nan) for photo in data.validation]
    lesson, truth = plan_lesson(replace(data, validation=unreadable), EDGES), {each.name: each.score for each in photos}
    assert [photo.name for photo in lesson.photos[:30]] == [photo.name for photo in data.train]
    assert stats.kendalltau(lesson.targets[30:, 0], [truth[photo.name] for photo in lesson.photos[30:]])[0] > 0.6
    assert lesson.inherited == {photo.content_hash for photo in photos[40:]}
    assert lesson.inherited_appearances == {photo.appearance for photo in photos[40:]}


def test_the_share_moves_the_targets_from_peoples_ranks_to_the_teachers(data):
    scores = np.random.default_rng(0).permutation(30)  # noise, which a teacher must not hand back
    noise = replace(data, train=[replace(photo, score=scores[at]) for at, photo in enumerate(data.train)], unscored=())
    none, some, whole = (
        stats.pearsonr(plan_lesson(noise, replace(EDGES, teacher_share=share)).targets[:, 0], scores)[0]
        for share in (0, 0.7, 1)
    )
    assert none == pytest.approx(1)
    assert whole < 0.3 < some < none


def test_the_hints_are_the_main_components_of_the_teachers_features(data):
    lesson = plan_lesson(data, EDGES)
    features = default_recipe.pooled_features(lesson.photos, "builtin/edges", data.cache_dir, "cpu")[0].astype(float)
    first = np.linalg.svd((features - features.mean(axis=0)) / floored(features.std(axis=0)))[0][:, 0]
    assert abs(stats.pearsonr(lesson.targets[:, 1], first)[0]) == pytest.approx(1, abs=1e-4)
    assert lesson.targets[:, 1:].var(axis=0).sum() == pytest.approx(4, rel=1e-4)


def test_unscored_copies_of_held_out_photos_are_left_out(data, photos):
    validation, test = photos[30], photos[35]
    extra = [validation, test, saved_again(validation), saved_again(test, ImageOps.mirror), photos[0], photos[40]]
    lesson, plain = plan_lesson(replace(data, unscored=[*extra, *data.unscored]), EDGES), plan_lesson(data, EDGES)
    assert (lesson.teacher["unscored_photos"], lesson.teacher["unscored_left_out"]) == (20, 6)
    assert lesson.inherited == plain.inherited
    assert lesson.targets.tolist() == plain.targets.tolist()


@pytest.mark.parametrize(
    ("known", "from_scratch", "starts"), [(59, False, True), (59, True, False), (30, False, False), (35, False, False)]
)
@pytest.mark.parametrize("by", ["hash", "appearance"])
def test_it_starts_from_the_bundled_model_only_if_that_knows_no_held_out_photo(
    data, photos, monkeypatch, known, from_scratch, starts, by
):
    scorer = default_recipe.learn(replace(data, backbones=("builtin/edges",))).scorer
    hashes = {photos[known].content_hash if by == "hash" else "another file", "a photo of its own"}
    appearances = {photos[known].appearance} if by == "appearance" else set()
    bundled = default_recipe.Model(scorer, None, frozenset(hashes), {}, frozenset(appearances))
    monkeypatch.setattr(default_recipe.Model, "load", lambda: bundled)
    lesson = plan_lesson(data, replace(EDGES, from_scratch=from_scratch))
    assert lesson.teacher["started_from_bundled"] == starts == ("a photo of its own" in lesson.inherited)


def test_unscored_photos_are_not_dropped_in_silence(data):
    with pytest.raises(HowhardError, match="need a teacher"):
        plan_lesson(data, replace(EDGES, teacher_share=0))
    with pytest.raises(HowhardError, match=r"image cut\.jpg: the file is not"):
        plan_lesson(replace(data, unscored=[Photo("cut.jpg", "0" * 64, lambda: b"cut")]), EDGES)
