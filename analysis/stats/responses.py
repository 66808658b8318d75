"""The DataFrame of responses that every scoring method takes. Other columns are ignored.

| column      | holds                                                                     |
|-------------|---------------------------------------------------------------------------|
| annotator   | any id                                                                    |
| image       | any id                                                                    |
| rt_ms       | the response time in milliseconds; empty where none came                  |
| correct     | 1 or 0; if the column is absent, every answer is right                    |
| true_answer | optional: 1 where the right answer is Yes, 0 where it is No               |
| position    | optional: a number that orders a person's answers; may be named `trial`   |
| sitting     | optional: any id; practice starts again in each of a person's sittings    |
| left_out    | optional: why the row must not count, as in an export                     |
"""

import numpy as np
import pandas as pd

from howhard.errors import HowhardError

REQUIRED = ("annotator", "image", "rt_ms")


def checked(responses: pd.DataFrame) -> pd.DataFrame:
    """A copy with numeric `rt_ms` and boolean `correct`, or an error that names the first bad row.

    It always has `true_answer`, and `place`: the answer's rank in its sitting, from 1. Both are NaN where unknown.
    """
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
    true_answer = _optional_numbers(frame, "true_answer")
    _refuse(frame, true_answer.notna() & ~true_answer.isin([0, 1]), "true_answer", "is not 1 or 0")
    frame = frame.assign(correct=correct == 1, left_out=left_out, true_answer=true_answer, place=_places(frame))
    return frame.reset_index(drop=True)


def _places(responses: pd.DataFrame) -> np.ndarray:
    """Ranked before cleaning, since an answer that is dropped was practice all the same."""
    positions = _optional_numbers(responses, "position" if "position" in responses else "trial")
    sittings = [pd.factorize(responses[column])[0] for column in ("annotator", "sitting") if column in responses]
    return positions.reset_index(drop=True).groupby(sittings).rank().to_numpy()


def _optional_numbers(responses: pd.DataFrame, column: str) -> pd.Series:
    if column not in responses:
        return pd.Series(np.nan, index=responses.index)
    numbers = pd.to_numeric(responses[column], errors="coerce").astype(float)
    if (unread := numbers.isna() & responses[column].notna()).any():
        _refuse(responses, unread & (responses[column].astype(str) != ""), column, "is not a number")
    return numbers


def _refuse(responses: pd.DataFrame, bad: pd.Series, column: str, cause: str) -> None:
    if bad.any():
        at = int(np.argmax(bad.to_numpy()))
        raise HowhardError(f"responses, row {responses.index[at]}: {column} {cause} ({responses[column].iloc[at]})")
