"""How scores are spread, as the percentages from which a page draws bars with no script."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from predictor.scale import Scale

_BARS = 24
_FEWEST_FOR_AN_INTERVAL = 5


def histogram(scores: np.ndarray, reference: Scale | None = None) -> dict[str, Any]:
    """With `reference`, beside the model's held-out predictions for its own photos, which its scale records.

    People's scores of those photos would be no fair match, since predictions keep closer to the mean.
    """
    ends = [*np.quantile(scores, [0.002, 0.998])]
    if reference:
        ends += list(np.interp([0.5, 99.5], reference.table[2], reference.table[1]))
    step, ticks = _ticks(min(ends), max(ends))
    edges = np.linspace(ticks[0], ticks[-1], (len(ticks) - 1) * round(_BARS / (len(ticks) - 1)) + 1)
    counts = np.histogram(scores.clip(edges[0], edges[-1]), edges)[0]
    shares, usual = counts / len(scores), np.zeros(len(counts))
    if reference:
        usual = np.diff([0, *np.interp(edges[1:-1], reference.table[1], reference.table[2]), 100]) / 100
    top, decimals = max(shares.max(), usual.max()), max(0, -int(np.floor(np.log10(step))))
    bars = [
        {
            "span": (float(edges[at]), float(edges[at + 1])),
            "count": int(counts[at]),
            "height": round(100 * shares[at] / top, 1),
            "usual": round(100 * usual[at] / top, 1),
        }
        for at in range(len(counts))
    ]
    return {"bars": bars, "ticks": [f"{tick:,.{decimals}f}" for tick in ticks], "top": float(top)}


def group_rows(photos: pd.DataFrame, members: dict[str, list[str]]) -> list[dict[str, Any]]:
    """A row for each class or split. `photos` is by image, easiest first, and so are the members."""
    rows = [_group_row(name, photos.loc[images]) for name, images in members.items()]
    low, high = min(row["quantiles"][0] for row in rows), max(row["quantiles"][-1] for row in rows)
    for row in rows:
        places = 100 * (row["quantiles"] - low) / (high - low) if high > low else np.full(5, 50.0)
        row["places"] = [*places[:3].round(1), *(100 - places[3:]).round(1)]  # the last two are from the right
    return rows


def _group_row(name: str, photos: pd.DataFrame) -> dict[str, Any]:
    scores, interval = photos["score"].to_numpy(), None
    if len(scores) >= _FEWEST_FOR_AN_INTERVAL:
        half = stdtrit(len(scores) - 1, 0.975) * scores.std(ddof=1) / np.sqrt(len(scores))
        interval = (float(scores.mean() - half), float(scores.mean() + half))
    return {
        "name": name,
        "count": len(scores),
        "mean": float(scores.mean()),
        "interval": interval,
        "quantiles": np.quantile(scores, [0.1, 0.25, 0.5, 0.75, 0.9]),
        "easiest": photos.index[0],
        "hardest": photos.index[-1],
        "unfamiliar": int(photos["unfamiliar"].sum()),
        "duplicates": int(photos["duplicate_group"].count()),
    }


def _ticks(low: float, high: float) -> tuple[float, np.ndarray]:
    """Round numbers, three to eight of them, that hold both."""
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    power = 10.0 ** np.floor(np.log10((high - low) / 6))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= (high - low) / 6)
    return step, np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step
