"""The code that each ending has, and the way back to Prolific or SONA."""

from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from annotation.models import Annotator, How, Study

PROLIFIC_COMPLETE = "https://app.prolific.com/submissions/complete"
REWARDED = (How.FINISHED, How.SCREENED_OUT)


class Completion(NamedTuple):
    """What the last screen shows."""

    ending: str
    code: str
    url: str | None
    paid_by: str = ""
    """reward for a credit by going back, and on Prolific also bonus or nothing. Empty with no platform."""


def prolific_code(study: Study, how: str) -> str:
    """A study that Prolific knows by only two codes gives the second for every early end."""
    if how == How.FINISHED:
        return study.completion_code
    return study.return_codes.get(how, study.screened_out_code)


def prolific_codes(study: Study) -> list[tuple[How, str]]:
    return [(how, prolific_code(study, how)) for how in How if how in REWARDED or how in study.return_codes]


def way_back(study: Study, source: str, external_id: str, code: str) -> str | None:
    if source == Annotator.Source.PROLIFIC:
        return f"{PROLIFIC_COMPLETE}?{urlencode({'cc': code})}"
    if source == Annotator.Source.SONA and study.sona_credit_url:
        url = urlsplit(study.sona_credit_url)
        query = [pair for pair in parse_qsl(url.query) if pair[0] != "survey_code"]
        return url._replace(query=urlencode([*query, ("survey_code", external_id)])).geturl()
    return None


def before_enrolment(study: Study, how: str) -> Completion:
    """For someone who declines, is turned away or cannot run the page. Only Prolific has a code for that."""
    if study.recruiting != Study.Recruiting.PROLIFIC:
        return Completion(how, "", None)
    code = study.return_codes.get(how, "")
    return Completion(how, code, way_back(study, Annotator.Source.PROLIFIC, "", code) if code else None, "nothing")
