"""The model's rules for dropping responses: the paper's, less the one on slow times, and those that the paper lacks."""

import numpy as np
import pandas as pd

from analysis.stats.cleaning import (
    LEFT_OUT,
    NO_SPREAD,
    NO_TIME,
    Cleaning,
    CleaningSettings,
    Rules,
    accuracy_rules,
    few_answers_rules,
    left_out_rules,
    of_person,
)
from analysis.stats.following import following
from analysis.stats.guessing import at_chance
from analysis.stats.responses import checked

TOO_QUICK_MS = 150
"""Less than it takes to see a picture and press a key."""
_NO_TIME: Rules = {"no_time": (NO_TIME, lambda f: f["capped_ms"].isna())}
_FALSE_TIMES: Rules = {
    "too_quick": (f"Time under {TOO_QUICK_MS} ms", lambda f: f["too_quick"] | (f["rt_ms"] < TOO_QUICK_MS)),
    "impossibly_long": ("Time is longer than the server saw pass", lambda f: f["impossibly_long"]),
}


def model_cleaning(responses: pd.DataFrame, settings: CleaningSettings) -> Cleaning:
    """What is kept gains `capped_ms`, `censored`, and `trust`: the probability that its person follows the images."""
    cleaning = _before_following(responses, settings)
    people = following(cleaning.kept)
    theirs = people.reindex(cleaning.kept["annotator"]).set_axis(cleaning.kept.index)
    cleaning.kept = cleaning.kept.assign(trust=1 - theirs["doubt"])
    return cleaning.apply(
        {"not_following": ("Annotator's times probably do not follow the images", lambda _: theirs["flagged"])}
    )


def people_following(responses: pd.DataFrame) -> pd.DataFrame:
    """How closely each person's times follow the images. It takes what `score` takes, from a study at any stage.

    | column         | holds                                                                                  |
    |----------------|----------------------------------------------------------------------------------------|
    | annotator      | everyone with a usable time, those whose rows are left out as `untrusted` too          |
    | answers        | their usable times                                                                     |
    | follows        | how much slower they are on images that slow the others: 1 is typical, 0 is not at all |
    | standard_error | of `follows`; both are NaN where the answers cannot tell                               |
    | doubt          | the probability that their times do not follow the images                              |
    | flagged        | whether that is so likely that the model leaves them out                               |
    | sure           | whether it is beyond doubt, on enough answers, among people who plainly agree          |

    People whom the model's rule sees get exactly its verdict. The others are judged against everyone.
    """
    responses, settings = checked(responses), CleaningSettings()
    usable = _capped(responses[responses["left_out"].isin(["", "untrusted"])], settings)
    everyone = following(Cleaning(usable).apply(_NO_TIME | _FALSE_TIMES).kept)
    scored = following(_before_following(responses, settings).kept)
    return pd.concat([scored, everyone.drop(scored.index)]).reindex(everyone.index).reset_index()


def verdicts(responses: pd.DataFrame) -> pd.Series:
    """Why default scoring drops all of a trusted person's answers, for those whom it does. It takes checked responses.

    One of `at_chance`, `too_few_times`, `not_following` for a sure case, and `doubted` for a likely one.
    """
    cleaning = _before_following(responses, CleaningSettings())
    people = following(cleaning.kept)
    lost = ~responses["annotator"].isin(people.index) & ~cleaning.dropped.isin([*LEFT_OUT, *_NO_TIME])
    guessed = (cleaning.dropped[lost] == "at_chance").groupby(responses["annotator"]).any()
    return pd.concat(
        [
            guessed.map({True: "at_chance", False: "too_few_times"}),
            people.loc[people["flagged"], "sure"].map({True: "not_following", False: "doubted"}),
        ]
    )


def is_false_time(responses: pd.DataFrame) -> pd.Series:
    return Cleaning(responses).apply(_FALSE_TIMES).dropped != ""


def spread_rules(settings: CleaningSettings) -> Rules:
    """People whose times cannot tell one image from another."""

    def no_spread(f: pd.DataFrame) -> pd.Series:
        in_time = f["capped_ms"].mask(f["censored"])
        one_beside_censored = (of_person(f, in_time, "count") == 1) & of_person(f, f["censored"], "any")
        return (of_person(f, in_time, "min") == of_person(f, in_time, "max")) & ~one_beside_censored

    return {
        "never_in_time": (
            f"Annotator's answers all timed out or took over {settings.max_seconds:g} s",
            lambda f: of_person(f, f["censored"], "all"),
        ),
        "no_spread": (NO_SPREAD, no_spread),
    }


def _before_following(responses: pd.DataFrame, settings: CleaningSettings) -> Cleaning:
    return Cleaning(_capped(responses, settings)).apply(
        {
            **left_out_rules(responses),
            **_NO_TIME,
            **accuracy_rules(settings),
            **_FALSE_TIMES,
            "at_chance": ("Annotator's Yes/No answers are no better than chance", at_chance),
            **few_answers_rules(settings),
            **spread_rules(settings),
        }
    )


def _capped(responses: pd.DataFrame, settings: CleaningSettings) -> pd.DataFrame:
    limit = settings.max_seconds * 1000
    return responses.assign(
        capped_ms=np.minimum(responses["rt_ms"].fillna(responses["at_least_ms"]), limit),
        censored=responses["at_least_ms"].notna() | (responses["rt_ms"] > limit),
    )
