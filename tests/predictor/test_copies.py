from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks.copies.material import VARIANTS
from howhard.errors import HowhardError
from howhard.files.photos import content_hash, decode
from predictor import model as model_file
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.comparison.across_classes import split_across_classes
from predictor.comparison.contenders import Contender, learner_row
from predictor.copies import recognised
from predictor.experiments.descriptions import predicted_difficulty
from predictor.experiments.material import LabelledPhotos, RunContext
from predictor.learning import Fit, Photo, ScoredPhoto, TrainingData
from predictor.model import Model
from predictor.splits import Split
from predictor.training import train
from tests.support.backups import RELEASES
from tests.support.cluttered import seed_that_tests_first
from tests.support.copies import scene_file
from tests.support.needs import shared

pytestmark = pytest.mark.database_free


def photo_of(name, data, score=0.0):
    return ScoredPhoto(name, content_hash(data), partial(bytes, data), score)


def photos(seeds, *variants):
    """Their scores are noise, which only a model that knows the photos can predict."""
    return [
        photo_of(f"{seed} {variant}", scene_file(seed, variant), np.random.default_rng(seed).normal())
        for seed in seeds
        for variant in variants or [None]
    ]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture
def bundled(cache, tmp_path, monkeypatch):
    """Stands in for the bundled model. Gives the seed of a photo that it learned from."""
    trained = train(photos(range(16)), cache, backbones=[EDGE_BACKBONE])
    trained.model.save(tmp_path / "bundled")
    monkeypatch.setattr(model_file, "BUNDLED", tmp_path / "bundled")
    return int(trained.predictions[0][0].split()[0])


def test_copies_stay_on_one_side_so_noise_cannot_be_predicted(cache):
    trained = train(photos(range(60), None, "JPEG 60", "brightness x 1.15"), cache, backbones=[EDGE_BACKBONE])
    assert len({(name.split()[0], part) for name, *_, part in trained.predictions}) == 60
    card = trained.model.card
    assert abs(card["validation_tau"]) < 0.5
    low, high = card["test_interval"]
    assert low < 0 < high
    assert high - low > 0.6  # as for 15 photos, and not for 45


def test_copies_do_not_make_up_the_number_of_photos(cache):
    with pytest.raises(HowhardError, match="found 6"):
        train(photos(range(6), None, "mirrored"), cache, backbones=[EDGE_BACKBONE])


@pytest.mark.parametrize("for_testing", [True, False])
def test_it_does_not_start_from_a_model_that_knows_a_copy(cache, bundled, for_testing):
    others, (copy,) = photos(range(20, 35)), photos([bundled], "all at once")
    started = train(others, cache, backbones=[EDGE_BACKBONE]).model
    assert started.card["started_from_bundled"]
    assert started.count_known(recognised([copy], cache)) == 1
    seed = seed_that_tests_first([copy, *others], for_testing)
    model = train([copy, *others], cache, backbones=[EDGE_BACKBONE], seed=seed).model
    assert not model.card["started_from_bundled"]


def test_no_experiment_takes_difficulty_from_a_model_that_knows_a_copy(cache, bundled):
    two = recognised(photos([bundled, 40], "JPEG 60"), cache)
    data = LabelledPhotos(two, np.full(2, np.nan), ["cat"], np.ones((2, 1)), [[], []], ["", ""])
    with pytest.raises(HowhardError, match="learned from 1 of these photos"):
        predicted_difficulty(data, EDGE_BACKBONE, RunContext(cache))


def test_a_comparison_keeps_copies_from_both_sides_of_classes_and_from_learners(cache):
    three = recognised(photos([0], None, "mirrored") + photos([1]), cache)
    classes = {photo.name: {name} for photo, name in zip(three, ["cat", "dog", "cat"], strict=True)}
    assert split_across_classes(three, classes, 0)[1]["left_out"]["mixed"] == 2
    fit = Fit(None, np.zeros(1), "none", {}, inherited_appearances=frozenset([three[0].appearance]))
    split = Split(np.array([2]), np.array([2]), np.array([1]))
    with pytest.raises(HowhardError, match="learned from 1 test photos"):
        learner_row(Contender("warm", "Warm", lambda _: fit), three, split, TrainingData((), (), cache))


def test_the_bundled_model_knows_its_photos_in_any_copy_and_no_others(cache):
    model = Model.load()
    for year, known in (("VOC2012", len(VARIANTS)), ("VOC2007", 0)):
        files = sorted(shared(f"data/{year}/JPEGImages").iterdir())[::100]
        copies = [
            photo_of(file.stem, variant(decode(file.read_bytes())))
            for file, variant in zip(files, VARIANTS.values(), strict=False)
        ]
        assert model.count_known(recognised(copies, cache)) == known


def test_a_model_file_with_no_appearances_still_knows_its_own_files():
    model = Model.load(RELEASES[0] / "model.safetensors")
    own = Photo("own", min(model.learned_from), bytes, appearance="0" * 128)
    assert model.count_known([own, replace(own, content_hash="another")]) == 1
