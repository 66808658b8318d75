from django import template

from analysis.freshness import OUT_OF_DATE, is_out_of_date
from analysis.models import ScoreSet

register = template.Library()


@register.filter
def staleness(score_set: ScoreSet) -> str:
    return OUT_OF_DATE if is_out_of_date(score_set) else ""
