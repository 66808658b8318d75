"""Table 3: the mean score of the images that hold each class (Ionescu et al., CVPR 2016, section 2.3)."""

from typing import Any

import pandas as pd

from predictor.metrics import mean_interval


def class_scores(objects: pd.DataFrame, scores: pd.Series) -> dict[str, dict[str, Any]]:
    """From the easiest class to the hardest. An object marked difficult does not count as its class being present."""
    present = objects[(objects["difficult"] != 1) & objects["image"].isin(scores.index)]
    present = present.drop_duplicates(["image", "category"])
    found: dict[str, dict[str, Any]] = {
        name: {"score": float(theirs.mean()), "images": len(theirs), "interval": mean_interval(theirs)}
        for name, theirs in present["image"].map(scores).groupby(present["category"])
    }
    return dict(sorted(found.items(), key=lambda item: item[1]["score"]))
