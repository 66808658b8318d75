"""What `howhard.evaluate` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.evaluation.grading.page import Galleries, as_html, as_json, galleries_of, misses_table
from analysis.evaluation.grading.truth import Truth
from analysis.evaluation.grading.wording import Data, as_text, models_of
from analysis.evaluation.html import Report


@dataclass(repr=False)
class Evaluation(Report):
    """A model's figures by level of difficulty. It prints as text, and shows as a page in a notebook."""

    data: Data
    """What `--json` prints."""
    truth: Truth
    inputs: tuple[Path, ...] = ()

    @property
    def levels(self) -> pd.DataFrame:
        """A row for each model and level, easiest first."""
        return _frame([{"model": model["model"], **row} for model in models_of(self.data) for row in model["levels"]])

    @property
    def classes(self) -> pd.DataFrame:
        """A row for each model, level and class that has objects there."""
        return _frame(
            [
                {"model": model["model"], "level": level["name"], **row}
                for model in models_of(self.data)
                for level in model["levels"]
                for row in level["classes"]
            ]
        )

    @property
    def easy_misses(self) -> pd.DataFrame:
        """The images of the easiest level on which a model fails, the worst first."""
        header, rows = misses_table(self.data)
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def galleries(self) -> Galleries:
        return galleries_of(self.data, self.truth)

    def json(self) -> str:
        return as_json(self.data)

    def html(self) -> str:
        return as_html(self.data, self.galleries)

    def __repr__(self) -> str:
        return as_text(self.data)


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """An interval becomes two columns, such as `ap_low` and `ap_high`."""
    flat: list[dict[str, Any]] = [{} for _ in rows]
    for row, cells in zip(rows, flat, strict=True):
        for key, value in row.items():
            if key == "scores" or key.endswith("_interval"):
                name = key.removesuffix("_interval")
                cells[f"{name}_low"], cells[f"{name}_high"] = value or (None, None)
            elif key != "classes":
                cells[key] = value
    return pd.DataFrame(flat)
