import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from analysis.stats.average_precision import Curves, credit_of_objects
from analysis.stats.box_matching import BOX, match_boxes
from analysis.stats.like_for_like import like_for_like
from analysis.stats.resampling import DRAWS, Figure, accuracies, image_weights
from tests.support.detections import CLASSES, by_pycocotools, invent

pytestmark = pytest.mark.database_free


def frame(entries):
    table = pd.DataFrame(entries).rename(columns={"image_id": "image", "score": "confidence"})
    table[BOX] = np.array(table["bbox"].tolist(), float)
    crowd = table.get("iscrowd", 0) == 1
    return table.assign(category=table["category_id"].map(list(CLASSES).index), crowd=crowd, ignored=crowd)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_draw_is_what_pycocotools_gives_for_repeated_images_under_fresh_ids(seed):
    coco, results = invent(40, seed)
    objects, images = frame(coco["annotations"]), np.arange(5, 40)
    weights = next(image_weights(len(images), seed))[:, :4]
    ours = Curves(objects, match_boxes(objects, frame(results)), images).average_precisions(weights, 3)
    assert (weights[:, 0] == 1).all() and weights[:, 1:].max() > 1
    for column, counts in enumerate(weights.T):
        theirs = by_pycocotools(coco, results, np.repeat(images, counts.astype(int)).tolist())
        assert ours[:, :, column].mean(axis=1) == pytest.approx(theirs, abs=1e-12)


def test_tied_confidences_and_more_than_100_detections_count_as_in_pycocotools():
    coco, results = invent(20)
    results = [each | {"score": round(each["score"], 1)} for each in results]
    results += [results[-2] | {"score": 0.95, "bbox": [1, 1, 9, 9]}] * 100
    objects = frame(coco["annotations"])
    matches = match_boxes(objects, frame(results))
    ours = Curves(objects, matches, np.arange(20)).average_precisions(np.ones((20, 1)), 3)
    assert matches.left_out > 0
    assert ours.mean(axis=1).ravel() == pytest.approx(by_pycocotools(coco, results, range(20)), abs=1e-12)


def test_the_credit_of_a_classs_objects_averages_to_its_ap():
    coco, results = invent(60)
    objects = frame(coco["annotations"])
    objects["credit"] = credit_of_objects(objects, match_boxes(objects, frame(results)))
    ours = objects[~objects["ignored"]].groupby("category")["credit"].mean().mean()
    assert ours == pytest.approx(by_pycocotools(coco, results, range(60))[0], abs=0.01)


@pytest.mark.parametrize(("own_effect", "share"), [(0, 0), (0.2, 0.5)])
def test_a_fall_that_size_explains_does_not_remain(own_effect, share):
    random, images = np.random.default_rng(0), np.arange(2000)
    is_hard = images >= 1000
    is_small = random.random(2000) < np.where(is_hard, 0.75, 0.25)
    credit = 0.8 - 0.4 * is_small - own_effect * is_hard + random.normal(0, 0.1, 2000)
    objects = pd.DataFrame({"image": images, "category": images % 3, "area": np.where(is_small, 0.01, 0.3)})
    found = like_for_like(objects.assign(credit=credit), images[:1000], images[1000:], by_class=True)
    assert found.plain.value == pytest.approx(0.2 + own_effect, abs=0.03)
    assert found.share.value == pytest.approx(share, abs=0.06)
    low, high = found.remaining.interval()
    assert low < own_effect < high < low + 0.03


def test_accuracy_has_jeffreys_interval_and_a_paired_difference():
    first = np.arange(400) < 300
    one, other = accuracies(np.array([first, np.arange(400) < 288]), np.random.default_rng(0))
    assert one.interval() == pytest.approx(beta(300.5, 100.5).interval(0.95), abs=0.006)
    assert (one - other).interval() == pytest.approx([0.015, 0.049], abs=0.005)  # unpaired, it would hold 0


def test_five_successes_do_not_make_a_sure_figure():
    clopper_pearson = beta(5, 1).ppf(0.025)
    assert Figure(1.0, np.ones(DRAWS)).interval_of_share(5) == pytest.approx([clopper_pearson, 1])
