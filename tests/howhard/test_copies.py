import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from benchmarks.copies.material import CHANGES, VARIANTS, saved, search_arrays, with_an_object
from howhard.files.appearance import SIDE, AppearanceIndex, appearance_of
from howhard.files.copies import MOST_COMPARED, group_copies
from howhard.files.photos import decode
from tests.support.copies import scene, scene_file

pytestmark = pytest.mark.database_free


def appearances_of(files):
    return {str(at): appearance_of(decode(data, SIDE)) for at, data in enumerate(files)}


def groups_of(*files):
    return list(map(int, group_copies(appearances_of(files), lambda key: files[int(key)]).values()))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_copy_joins_its_own_photo_whichever_comes_first(variant):
    assert groups_of(scene_file(0), scene_file(1, variant), scene_file(0, variant), scene_file(1)) == [0, 1, 0, 1]


@pytest.mark.parametrize("change", CHANGES)
def test_displays_that_differ_by_one_item_are_not_copies_but_each_has_its_own(change):
    one, other = search_arrays(random.Random(change), change)
    assert groups_of(saved(one, "PNG"), saved(other, "PNG"), saved(other), saved(one)) == [0, 1, 1, 0]


def test_a_small_object_makes_another_photo_although_the_hash_is_near():
    files = list(map(saved, with_an_object(random.Random(0), scene(0), Image.new("RGB", (60, 60), "white"), 10)))
    first, second = appearances_of(files).values()
    assert AppearanceIndex([first]).near(second) == [0]
    assert groups_of(*files) == [0, 1]


def test_blank_and_tiny_pictures_are_copies_only_in_the_same_colour():
    blanks = [("gray", (64, 64)), ("silver", (64, 64)), ("red", (1, 1)), ("gray", (32, 32)), ("blue", (3000, 1))]
    assert groups_of(*(saved(Image.new("RGB", size, colour), "PNG") for colour, size in blanks)) == [0, 1, 2, 0, 4]


def test_photos_that_look_different_are_never_read_and_look_alikes_only_a_few_times(monkeypatch):
    assert len(set(group_copies(appearances_of(map(scene_file, range(20))), pytest.fail).values())) == 20
    compared, data = [], scene_file(0)
    monkeypatch.setattr("howhard.files.copies.is_same_picture", lambda *pair: compared.append(pair))
    group_copies(appearances_of([data] * 40), lambda key: data)
    assert 40 < len(compared) <= 40 * MOST_COMPARED


@given(st.integers(0, 2**256 - 1), st.sets(st.integers(0, 255), max_size=15))
def test_the_index_finds_every_hash_within_15_bits_either_way_round(bits, flipped):
    near, far = f"{bits ^ sum(1 << bit for bit in flipped):064x}", f"{bits ^ (2**128 - 1):064x}"
    index = AppearanceIndex([f"{bits:064x}" * 2])
    assert (index.near(near + far), index.near(far + near), index.near(far + far)) == ([0], [0], [])
