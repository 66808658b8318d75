import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.importing.class_draw import NO, YES, Options, best_guess_accuracy, draw_classes

pytestmark = pytest.mark.database_free
some_classes = st.sets(st.integers(0, 4))


def draw(images, classes):
    drawn = draw_classes(images, np.zeros((2, classes)), np.random.default_rng(0))
    return drawn, np.array([np.bincount(column[column >= 0], minlength=classes) for column in drawn.T])


@given(st.lists(st.tuples(some_classes, some_classes), max_size=20))
def test_every_question_is_true_and_none_that_is_possible_is_missing(labels):
    images = [Options(clear, clear | difficult) for clear, difficult in labels]
    for image, pair in zip(images, draw(images, 5)[0], strict=True):
        assert pair[YES] in (image.clearly_present or {-1})
        assert pair[NO] in (set(range(5)) - image.labelled or {-1})


def test_a_common_class_does_not_mean_yes():
    rng = np.random.default_rng(1)
    sets = [{0} if rng.random() < 0.4 else {int(rng.integers(1, 20))} for _ in range(2000)]
    _, asked = draw([Options(each, each) for each in sets], 20)
    assert np.abs(asked[YES] - asked[NO]).max() <= 2


def test_a_class_in_nearly_every_photo_gives_way_to_the_others():
    sets = [{0, 1 + number % 5} if number % 20 else {1 + number // 20 % 5} for number in range(1000)]
    assert best_guess_accuracy(draw([Options(each, each) for each in sets], 6)[1]) < 0.505
