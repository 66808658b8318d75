import numpy as np
import pytest
from PIL import Image

from predictor.maps import draw_map, heat_of

pytestmark = pytest.mark.database_free


def test_the_scale_depends_on_neither_the_photo_nor_the_grid_nor_the_models_units():
    coarse = np.zeros((6, 6))
    coarse[1:3, 3:5] = 0.05
    heat = heat_of(coarse, 1)
    assert 0.3 < heat[1, 3] < 1
    assert heat_of(coarse / 10, 1) == pytest.approx(heat / 10)
    assert heat_of(coarse * 100, 100) == pytest.approx(heat)
    assert heat_of(np.kron(coarse, np.full((2, 2), 0.25)), 1).mean() == pytest.approx(heat.mean(), rel=0.05)
    assert 0 < heat[3, 3] < heat[2, 3]
    assert not heat_of(-coarse, 1).any()


def test_only_hot_cells_are_coloured():
    drawn = draw_map(Image.new("L", (80, 40), 90), [[0, 0, 0, 1], [0, 0, 0, 0]])
    assert drawn.size == (80, 40)
    assert drawn.getpixel((5, 35)) == (90, 90, 90)
    assert drawn.getpixel((75, 5)) == (200, 51, 94)  # two thirds of 255, 32, 96
