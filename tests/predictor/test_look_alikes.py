"""Pictures that only look alike share a side of every split, and still count as different pictures."""

import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageOps

from benchmarks.copies.material import LOOK_ALIKES, saved, trimmed
from howhard.files.appearance import ALIKE, NEAR, appearance_of, look_alikes
from howhard.files.photos import content_hash
from predictor.backbone_spec import EDGE_BACKBONE
from predictor.comparison.across_classes import split_across_classes
from predictor.copies import LARGEST_CLUSTER, clusters_of, count_known, one_of_each_cluster, recognised
from predictor.experiments.material import LabelledPhotos
from predictor.learning import Photo, ScoredPhoto
from predictor.training import train
from tests.support.copies import scene

pytestmark = pytest.mark.database_free


def photo_of(name, picture, score=0.0):
    return ScoredPhoto(name, content_hash(data := saved(picture)), partial(bytes, data), score)


def grainy(seed):
    """Trimming shifts its grain, as it does a photo's detail. A smooth scene's trim would pass for a copy."""
    grain = np.random.default_rng(seed).integers(0, 2, (60, 80), np.uint8) * 255
    tiles = Image.fromarray(grain).resize((240, 180), Image.Resampling.NEAREST).convert("RGB")
    return Image.blend(scene(seed), tiles, 0.25)


def chain(seed, length, step=ALIKE):
    """Each hash is `step` bits from the one before it."""
    rng = random.Random(seed)
    bits, photos = rng.getrandbits(256), []
    for at in range(length):
        key = content_hash(name := f"{seed} {at}".encode())
        photos.append(Photo(name.decode(), key, bytes, appearance=f"{bits:064x}" * 2))
        bits ^= sum(1 << bit for bit in rng.sample(range(256), step))
    return photos


def chains(count, length):
    return [photo for seed in range(count) for photo in chain(seed, length)]


def test_random_scores_of_trimmed_photos_cannot_be_predicted(tmp_path):
    photos = [
        photo_of(f"{seed} {trim}", ImageOps.crop(grainy(seed), trim), score)
        for seed, score in enumerate(np.random.default_rng(0).normal(size=48))
        for trim in (0, 3, 6)
    ]
    photos = recognised(photos, tmp_path)
    assert len({photo.group for photo in photos}) > 120
    trained = train(photos, tmp_path, backbones=[EDGE_BACKBONE])
    assert len({(name.split()[0], part) for name, *_, part in trained.predictions}) == 48
    card = trained.model.card
    assert abs(card["validation_tau"]) < 0.5
    low, high = card["test_interval"]
    assert low < 0 < high
    assert high - low > 0.6  # as for 12 photos, and not for 36


@pytest.mark.parametrize("change", ["greyscale", "2% off each side"])
def test_a_look_alike_shares_a_cluster_and_is_no_copy(tmp_path, change):
    pictures = [*map(scene, range(12)), LOOK_ALIKES[change](scene(0))]
    photos = recognised([photo_of("", picture) for picture in pictures], tmp_path)
    assert len({photo.group for photo in photos}) == 13
    assert len({photo.cluster for photo in photos}) == 12
    assert photos[0].cluster == photos[-1].cluster


def test_a_model_knows_a_trim_that_is_too_far_to_be_a_copy():
    whole, trim = appearance_of(scene(0)), appearance_of(trimmed(scene(0), 0.035))
    assert (int(whole[:64], 16) ^ int(trim[:64], 16)).bit_count() > NEAR
    photos = [Photo("", "", bytes, appearance=each) for each in (trim, appearance_of(scene(1)), "")]
    assert count_known((), [whole], photos) == 1


@pytest.mark.parametrize(("step", "found"), [(ALIKE, [0]), (ALIKE + 1, [])])
def test_the_distance_is_exact_either_way_round(step, found):
    one, other = (photo.appearance for photo in chain(0, 2, step))
    asked = [other[:64] + "0" * 64, "0" * 64 + other[:64]] * 100
    assert [places.tolist() for places in look_alikes(asked, [one])] == [found] * 200


def test_a_cluster_that_is_too_large_falls_back_to_its_groups_in_any_order():
    small, large = chains(12, LARGEST_CLUSTER), chain(99, LARGEST_CLUSTER + 1)
    copy = replace(large[0], content_hash="copy", copy_group=large[0].group)
    expected = {photo: photo.group for photo in [*large, copy]}
    expected |= {photo: min(each.group for each in chain(int(photo.name.split()[0]), 10)) for photo in small}
    for seed in range(3):
        photos = random.Random(seed).sample(list(expected), len(expected))
        assert clusters_of(photos) == [expected[photo] for photo in photos]


def test_a_study_of_few_layouts_can_still_be_split():
    photos = chains(11, 4)
    assert clusters_of(photos) == [photo.group for photo in photos]


def test_a_test_figure_counts_a_cluster_once_and_not_always_by_its_first():
    photos = chains(20, 2)
    photos = [replace(photo, look_alike_cluster=key) for photo, key in zip(photos, clusters_of(photos), strict=True)]
    counted = one_of_each_cluster(photos)
    assert sorted(counted // 2) == list(range(20))
    assert set(counted % 2) == {0, 1}
    classes = {photo.name: {("cat", "dog")[at % 2]} for at, photo in enumerate(photos)}
    assert split_across_classes(photos, classes, 0)[1]["left_out"]["mixed"] == 40


@pytest.mark.parametrize("image_sets", [["", "", ""], ["train", "val", "val"]])
def test_an_experiment_keeps_a_cluster_in_one_half(image_sets):
    data = LabelledPhotos(chains(30, 3), np.zeros(90), ["cat"], np.ones((90, 1)), [[]] * 90, image_sets * 30)
    one, other, _ = data.halves(0)
    assert sorted([*one, *other]) == list(range(90))
    assert not set(one // 3) & set(other // 3)
    assert min(len(one), len(other)) >= 15
