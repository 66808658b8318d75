"""Table 2: how the labelled objects in an image relate to its difficulty (Ionescu et al., CVPR 2016, section 2.2).

`objects` has a row for each labelled object: image, category, xmin, ymin, xmax, ymax, the image's width and height,
and the flags truncated, occluded and difficult. What the labels do not give is NaN.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler
from sklearn.svm import NuSVR

from predictor.metrics import kendall_tau, mean_interval, rank_agreement
from predictor.splits import split_by_key

PROPERTIES = {
    "objects": "Number of objects",
    "area": "Mean area of the objects",
    "non_centeredness": "Non-centeredness",
    "classes": "Number of different classes",
    "truncated": "Number of truncated objects",
    "occluded": "Number of occluded objects",
    "difficult": "Number of difficult objects",
}
FLAGS = ("truncated", "occluded", "difficult")
MIN_IMAGES_TO_COMBINE = 20
MAX_IMAGES_TO_FIT = 6_000  # libsvm's time grows with the square of this, and seven features need no more
_C_GRID = (0.03, 0.3, 3.0)


def image_properties(objects: pd.DataFrame, images: pd.Index) -> pd.DataFrame:
    """The seven properties of each of `images`. Every object counts, the difficult ones too."""
    pixels = objects["width"] * objects["height"]
    off_centre = np.hypot(
        (objects["xmin"] + objects["xmax"] - objects["width"]) / 2,
        (objects["ymin"] + objects["ymax"] - objects["height"]) / 2,
    )
    by_image = objects.assign(
        area=(objects["xmax"] - objects["xmin"]) * (objects["ymax"] - objects["ymin"]) / pixels,
        non_centeredness=off_centre / np.sqrt(pixels),
    ).groupby("image")
    counts = by_image.agg(objects=("category", "size"), classes=("category", "nunique"))
    flags = by_image[list(FLAGS)].sum()
    table = counts.join(flags).reindex(images, fill_value=0).join(by_image[["area", "non_centeredness"]].mean())
    # Labels that only name the classes neither count objects nor flag them, also where other images' labels do.
    says_more = by_image[["xmin", *FLAGS]].count().sum(axis=1) > 0
    table.loc[table.index.isin(says_more.index[~says_more]), list(FLAGS)] = np.nan
    table[list(lacking(objects))] = np.nan
    return table[list(PROPERTIES)].astype(float).round(12)  # or rounding errors would order equal means


def lacking(objects: pd.DataFrame) -> dict[str, str]:
    """The properties that the labels do not give, each with the reason."""
    found = {flag: f"the labels do not say which objects are {flag}" for flag in FLAGS if objects[flag].isna().all()}
    if objects["xmin"].isna().all():
        found |= dict.fromkeys(("area", "non_centeredness"), "the labels have no boxes")
        if not objects.duplicated(["image", "category"]).any():
            found["objects"] = "the labels name classes, and do not count objects"
    return found


def property_taus(properties: pd.DataFrame, scores: pd.Series) -> dict[str, dict[str, Any]]:
    """Each property's tau-b with the scores, and their trend along it, over the images that have it."""
    found = {}
    for name in PROPERTIES:
        values = properties[name].dropna()
        theirs = scores[values.index]
        found[name] = {**rank_agreement(values, theirs), "images": len(values), "trend": _trend(values, theirs)}
    return found


def _trend(values: pd.Series, scores: pd.Series) -> list[dict[str, Any]]:
    """The mean score in groups along a property: tenths of a measure, or each count with the rare high ones joined."""
    if values.nunique() < 2:
        return []
    if (values % 1 == 0).all():
        groups = values.clip(upper=max(values.quantile(0.99, interpolation="lower"), values.min() + 1))
    else:
        groups = pd.qcut(values, min(10, max(len(values) // 10, 2)), labels=False, duplicates="drop")
    return [
        {
            "value": float(values[group.index].mean()),
            "score": float(group.mean()),
            "interval": mean_interval(group),
            "images": len(group),
        }
        for _, group in scores.groupby(groups)
    ]


def combined_tau(properties: pd.DataFrame, scores: pd.Series) -> dict[str, Any]:
    """An RBF nu-SVR on all the properties: fitted on half the images, tuned on a quarter and tested on the rest."""
    usable = properties.loc[:, properties.nunique() > 1].sort_index()
    if len(usable) < MIN_IMAGES_TO_COMBINE or usable.columns.empty or scores.nunique() < 2:
        return {**rank_agreement([], []), "images": 0, "points": []}
    split = split_by_key(usable.index.astype(str).tolist())
    train = np.random.default_rng(0).permutation(split.train)[:MAX_IMAGES_TO_FIT]
    features = np.log1p(usable.to_numpy())
    features = np.nan_to_num(StandardScaler().fit(features[train]).transform(features))
    targets = scores[usable.index].to_numpy()
    scale = targets[train].std() or 1.0
    targets = targets / scale

    fits = [NuSVR(C=c, gamma=0.5 / features.shape[1]).fit(features[train], targets[train]) for c in _C_GRID]
    tuning = split.validation
    best = max(fits, key=lambda svr: kendall_tau(svr.predict(features[tuning]), targets[tuning]) or 0.0)
    true, predicted = scores[usable.index].to_numpy()[split.test], best.predict(features[split.test]) * scale
    points = list(zip(usable.index[split.test], true.tolist(), predicted.tolist(), strict=True))
    return {**rank_agreement(predicted, true), "images": len(points), "C": best.C, "points": points}
