"""Which parts of a photo raise its score: how far the score falls when a cell's features are left out of the pooling.

The backbone runs once. Its class token sums up the whole photo, so that token's share is on no cell.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from predictor.backbones import Layer
from predictor.one_pass.pooling import summary

_MOST_SINGLE_PLACES = 8  # along a side; a finer grid is taken two places at a time


def region_map(layers: Sequence[Layer], score: Callable[[Sequence[Layer]], float]) -> np.ndarray | None:
    layers = [Layer(_array(summary(layer)), _array(layer.grid)) for layer in layers]
    rows, columns = (side if side <= _MOST_SINGLE_PLACES else side // 2 for side in layers[-1].grid.shape[1:3])
    if rows * columns < 2:
        return None
    cells = [_cell_numbers(layer, rows, columns) for layer in layers]

    def without(cell: int) -> list[Layer]:
        pairs = zip(layers, cells, strict=True)
        return [Layer(layer.summary, layer.grid[:, numbers != cell][:, None]) for layer, numbers in pairs]

    return score(layers) - np.reshape([score(without(cell)) for cell in range(rows * columns)], (rows, columns))


def _cell_numbers(layer: Layer, rows: int, columns: int) -> np.ndarray:
    height, width = layer.grid.shape[1:3]
    down, across = (np.arange(height) + 0.5) * rows // height, (np.arange(width) + 0.5) * columns // width
    return down[:, None] * columns + across


def _array(values: Any) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.cpu().numpy()
