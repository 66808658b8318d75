"""Template filters that every page has. A missing figure shows as a dash, never as None or NaN."""

import math

from django import template

register = template.Library()
DASH = "\N{EN DASH}"


@register.filter
def figure(value: float | str | None, decimals: int = 3) -> str:
    if not isinstance(value, int | float) or math.isnan(value):
        return DASH
    return f"{value:,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


@register.filter
def percent(share: float | str | None, decimals: int = 0) -> str:
    if not isinstance(share, int | float) or math.isnan(share):
        return DASH
    return f"{share:.{decimals}%}"


@register.filter
def sentence(text: str) -> str:
    """An error's one line, as a page shows it."""
    text = str(text)
    starts_with_word = text.split(" ", 1)[0].isalpha()  # a file's name keeps its case
    return f"{text[0].upper() + text[1:] if starts_with_word else text}".rstrip(".") + "."
