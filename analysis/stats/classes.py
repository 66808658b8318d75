"""Table 3: the mean score of the images that hold each class (Ionescu et al., CVPR 2016, section 2.3)."""

from typing import Any

import pandas as pd


def class_scores(objects: pd.DataFrame, scores: pd.Series) -> dict[str, dict[str, Any]]:
    """From the easiest class to the hardest. An object marked difficult does not count as its class being present."""
    present = objects[(objects["difficult"] != 1) & objects["image"].isin(scores.index)]
    present = present.drop_duplicates(["image", "category"])
    table = present["image"].map(scores).groupby(present["category"]).agg(["mean", "size"]).sort_values("mean")
    return {name: {"score": float(mean), "images": int(size)} for name, mean, size in table.itertuples()}
