"""The DataFrame of responses that every scoring method takes.

| column    | holds                                                    |
|-----------|----------------------------------------------------------|
| annotator | any id                                                   |
| image     | any id                                                   |
| rt_ms     | the response time in milliseconds; empty where none came |
| correct   | 1 or 0; if the column is absent, every answer is right   |
| left_out  | optional: why the row must not count, as in an export    |
"""

import numpy as np
import pandas as pd

from howhard.errors import HowhardError

REQUIRED = ("annotator", "image", "rt_ms")


def checked(responses: pd.DataFrame) -> pd.DataFrame:
    """A copy with numeric `rt_ms` and boolean `correct`, or an error that names the first bad row."""
    if missing := [column for column in REQUIRED if column not in responses.columns]:
        raise HowhardError(f"the responses have no column named {' or '.join(missing)}")
    for column in ("annotator", "image"):
        _refuse(responses, responses[column].isna(), column, "is empty")
    times = pd.to_numeric(responses["rt_ms"], errors="coerce").astype(float)
    _refuse(
        responses, responses["rt_ms"].notna() & ~(np.isfinite(times) & (times > 0)), "rt_ms", "is not a time above 0"
    )
    frame = responses.assign(rt_ms=times, correct=responses.get("correct", 1), left_out=responses.get("left_out", ""))
    correct = pd.to_numeric(frame["correct"], errors="coerce").astype(float)
    _refuse(frame, times.notna() & ~correct.isin([0, 1]), "correct", "is not 1 or 0")
    left_out = frame["left_out"].astype(object).fillna("").astype(str)
    return frame.assign(correct=correct == 1, left_out=left_out).reset_index(drop=True)


def _refuse(responses: pd.DataFrame, bad: pd.Series, column: str, cause: str) -> None:
    if bad.any():
        at = int(np.argmax(bad.to_numpy()))
        raise HowhardError(f"responses, row {responses.index[at]}: {column} {cause} ({responses[column].iloc[at]})")
