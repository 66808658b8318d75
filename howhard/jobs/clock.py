"""Telling what is recent, by a clock that may have been set back or forward since."""

from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Now


def recent(field: str, span: timedelta) -> Q:
    """By the database's clock, which all machines share. A time far ahead is from before the clock was set back."""
    return Q(**{f"{field}__gte": Now() - span, f"{field}__lte": Now() + span})
