"""What is wrong with a field, in words that say what to do. Django's own speak of slugs, choices and comparisons."""

from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.functional import Promise

_BY_CODE = {
    "invalid_choice": "Choose one from the list.",
    "max_length": "Shorten this to {limit_value:,} characters; it has {show_value:,}.",
    "max_decimal_places": "Round this to {max} decimal places.",
    "max_digits": "Enter a number with at most {max} digits.",
    "max_whole_digits": "Enter a number with at most {max} digits before the point.",
    "unique": "That one is taken. Choose another.",
    "empty": "This file is empty. Choose another.",
    "null_characters_not_allowed": "This holds a character that cannot be stored. Type it again, without pasting.",
}
_INVALID = (  # Django's FloatField and DecimalField are kinds of IntegerField
    (forms.FloatField | forms.DecimalField, "Enter a number in digits, with a point for decimals, such as 0.5."),
    (forms.IntegerField, "Enter a whole number in digits, such as 12."),
    (forms.SlugField, "Use only the letters a to z, digits, - and _, with no spaces, such as street-scenes-2."),
    (forms.URLField, "Paste the whole web address, beginning with https://."),
    (forms.FileField, "Choose the file again."),
)


def problems(field: forms.BoundField) -> list[str]:
    return list(dict.fromkeys(_reworded(field, error) for error in field.errors.as_data()))


def _reworded(field: forms.BoundField, error: forms.ValidationError) -> str:
    own = error.messages[0]
    if not isinstance(error.message, Promise):  # only Django marks its messages for translation
        return own
    if error.code in ("min_value", "max_value"):
        return _out_of_range(field, (error.params or {})["value"])
    if error.code == "required":
        if isinstance(field.field, forms.FileField):
            return "Choose a file."
        return "Choose one." if isinstance(field.field, forms.ChoiceField) else "Fill this in."
    if error.code == "invalid":
        return next((words for kind, words in _INVALID if isinstance(field.field, kind)), own)
    if error.code == "max_length" and isinstance(field.field, forms.FileField):
        return "Give the file a shorter name."
    return _BY_CODE[error.code].format_map(error.params or {}) if error.code in _BY_CODE else own


def _out_of_range(field: forms.BoundField, value: Any) -> str:
    """`static/js/forms.js` says the same where the browser refuses first."""
    validators = list(field.field.validators)
    if isinstance(field.form, forms.ModelForm):
        stored = field.form.instance._meta.fields
        validators += [check for each in stored if each.name == field.name for check in each.validators]
    least = max((each.limit_value for each in validators if isinstance(each, MinValueValidator)), default=None)
    most = min((each.limit_value for each in validators if isinstance(each, MaxValueValidator)), default=None)
    if least is None or most is None:
        limits = f"of {_number(most)} or less" if least is None else f"of {_number(least)} or more"
        return f"Enter a number {limits}."
    said = f"Enter a number from {_number(least)} to {_number(most)}."
    if most <= 1 < value <= 100 and least <= value / 100 <= most:
        return f"{said} For {_number(value)}%, enter {_number(value / 100)}."
    return said


def _number(value: Any) -> str:
    return f"{Decimal(f'{value:.12g}').normalize():,f}"
