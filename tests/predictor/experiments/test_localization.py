import numpy as np
import pytest
from PIL import Image, ImageDraw

from predictor.experiments.localization.mil import Bag, MilTrainer
from predictor.experiments.localization.windows import WHOLE, iou, pooled, propose, tightest
from predictor.experiments.settings import Localization

pytestmark = pytest.mark.database_free
SPANS = [(start, end) for start in range(8) for end in range(start + 1, 9)]
WINDOWS = np.concatenate([WHOLE, [(x0 / 8, y0 / 8, x1 / 8, y1 / 8) for x0, x1 in SPANS for y0, y1 in SPANS]], dtype="f")


def planted(count, rng):
    """Each image has a 3 x 4 object of one of three classes, on noise."""
    bags, truth = [], []
    for number in range(count):
        grid, (x, y) = rng.normal(0, 0.1, (8, 8, 12)).astype("f"), rng.integers(4, size=2)
        grid[y : y + 3, x : x + 4, number % 3] += 1
        bags.append(Bag(grid, WINDOWS))
        truth.append(np.array([[x, y, x + 4, y + 3]]) / 8)
    return bags, np.eye(3)[np.arange(count) % 3], truth


def found_share(chosen, truth):
    return np.mean([iou(WINDOWS[[row.max()]], true)[0, 0] > 0.5 for row, true in zip(chosen, truth, strict=True)])


def test_pooling_is_the_mean_inside_scaled_by_the_area():
    grid = np.random.default_rng(0).normal(size=(8, 16, 3))
    found = pooled(grid, np.array([[0.25, 0.25, 0.75, 0.75]]), size_preference=0.5)
    np.testing.assert_allclose(found[0], grid[2:6, 4:12].mean(axis=(0, 1)) * 0.5, atol=1e-6)
    np.testing.assert_allclose(pooled(grid, np.array([[0, 0, 1 / 32, 1 / 16]]), 0)[0], grid[0, 0], atol=1e-6)


def test_overlap_takes_the_whole_object_where_the_mean_takes_its_best_part():
    scores = np.zeros((8, 8, 1), "f")
    scores[2:6, 1:7], scores[2, 1] = 0.8, 1
    assert (WINDOWS[pooled(scores, WINDOWS, 0).argmax()] * 8).tolist() == [1, 2, 2, 3]
    assert (WINDOWS[tightest(scores, WINDOWS, 0.65)[0]] * 8).tolist() == [1, 2, 7, 6]


def test_proposals_hold_a_plain_object_and_are_the_same_each_time():
    ImageDraw.Draw(photo := Image.new("RGB", (400, 300), "white")).rectangle((200, 30, 360, 150), "blue")
    windows = propose(photo, 2000)
    assert windows[0].tolist() == [0, 0, 1, 1]
    assert iou(windows, np.array([[0.5, 0.1, 0.9, 0.5]])).max() > 0.85
    np.testing.assert_array_equal(propose(photo, 3), windows[:3])


@pytest.mark.parametrize("selection", ["overlap", "score"])
def test_planted_objects_are_found_from_image_labels_alone(selection):
    bags, labels, truth = planted(30, np.random.default_rng(0))
    *_, chosen = MilTrainer(bags, labels, Localization(iterations=1, selection=selection)).run(None)
    assert ((chosen >= 0) == labels).all()
    assert found_share(chosen, truth) == 1


def test_the_first_batch_is_the_easiest_third_of_each_class():
    bags, labels, truth = planted(27, np.random.default_rng(0))
    for number, bag in enumerate(bags[9:], 9):  # the hard images have a brighter decoy, in a corner
        bag.grid[6:, 6:, 3 + number % 3] += 30
    learner, order = MilTrainer(bags, labels, Localization()), np.arange(27)
    assert found_share(next(learner.run(order)), truth) > 0.9
    assert found_share(next(learner.run(-order)), truth) < 0.4
