from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from howhard.errors import HowhardError
from predictor.baselines.detectors import find_edges, find_segments, find_windows
from predictor.baselines.measures import MEASURES, measure_each, measure_photos
from predictor.baselines.pictures import baseline_views
from tests.support.cluttered import cluttered_photos
from tests.support.datasets import encoded, picture

pytestmark = pytest.mark.database_free


def with_box(ground="white", fill="black"):
    """A box 60 wide and 40 high, at 110, 30."""
    image = Image.new("RGB", (200, 150), ground)
    ImageDraw.Draw(image).rectangle((110, 30, 169, 69), fill=fill)
    return image


def measures(source):
    return dict(zip(MEASURES, next(measure_each([source])), strict=True))


@pytest.mark.parametrize("colours", [("white", "black"), ((255, 0, 0), (0, 130, 0))], ids=["light", "hue alone"])
def test_the_edge_strength_of_a_box_is_its_perimeter(colours):
    edges = find_edges(np.asarray(with_box(*colours)))
    assert edges.strength.sum() == pytest.approx(200, rel=0.05)
    assert np.sin(edges.orientation[50, 110]) == pytest.approx(0, abs=0.01)
    assert edges.orientation[30, 140] == pytest.approx(np.pi / 2, abs=0.01)


def test_the_best_window_is_the_box():
    windows = find_windows(find_edges(np.asarray(with_box())))
    assert windows.boxes[0] == pytest.approx([110, 30, 60, 40], abs=6)
    assert list(windows.scores) == sorted(windows.scores, reverse=True)


def test_each_flat_patch_is_one_segment():
    colours = np.array([[[0, 0, 0], [255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0], [255, 255, 255]]], np.uint8)
    segments = find_segments(colours.repeat(40, axis=0).repeat(40, axis=1))
    insides = [np.unique(segments[y + 3 : y + 37, x + 3 : x + 37]) for y in (0, 40) for x in (0, 40, 80)]
    assert len(np.concatenate(insides)) == len(np.unique(insides)) == 6


def test_clutter_raises_all_three_measures_of_it():
    few, many = (measures(picture(1, clutter, (160, 120))) for clutter in (3, 40))
    assert all(many[name] > 2 * few[name] > 0 for name in ("objectness", "edges", "segments"))


@pytest.mark.parametrize("size", [(1, 1), (1, 600), (2400, 1200)])
def test_a_blank_photo_has_its_own_area_and_file_size_and_nothing_else(size):
    data = encoded(Image.new("RGB", size, "grey"))
    expected = {"area": size[0] * size[1], "file_size": len(data), "objectness": 0, "edges": 0, "segments": 1}
    assert measures(lambda: data) == pytest.approx(expected, abs=0.01)


def test_measuring_resumes_after_a_damaged_photo_and_names_it(tmp_path):
    photos = cluttered_photos(4)
    broken = [replace(photo, source=lambda: b"no photo") for photo in photos]
    with pytest.raises(HowhardError, match="image p002: the file is not"):
        measure_photos([*photos[:2], *broken[2:]], tmp_path)
    resumed = measure_photos([*broken[:2], *photos[2:], broken[0]], tmp_path)
    assert np.array_equal(resumed, list(measure_each(photo.source for photo in [*photos, photos[0]])))


def test_the_pictures_show_what_was_measured():
    photo = with_box().resize((400, 300), Image.Resampling.NEAREST)
    views, measured = baseline_views(photo), measures(photo)
    assert all(view.value == measured[name] and view.picture.size == (400, 300) for name, view in views.items())
    assert len(views["segments"].picture.getcolors()) == measured["segments"]
    rows, columns = np.nonzero((np.asarray(views["objectness"].picture) == (255, 0, 0)).all(axis=2))
    assert [columns.min(), rows.min(), columns.max(), rows.max()] == pytest.approx([220, 60, 340, 140], abs=10)
