"""The Options page's form, read and filled in by the names of its fields."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from django import forms

from annotation.collecting.judging import finish_judging
from annotation.forms import OptionsForm
from annotation.models import Study
from howhard.errors import HowhardError
from howhard.web.field_errors import problems

_SWITCH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0", ""), False)


def current_options(study: Study) -> dict[str, Any]:
    form = OptionsForm(instance=study)
    return {field.name: field.initial for _, fields in form.groups() for field in fields}


def set_options(study: Study, texts: Mapping[str, str]) -> None:
    """All of them, or none."""
    current = current_options(study)
    form, values = OptionsForm({}, instance=study), dict(current)
    for name, text in texts.items():
        if name not in current:
            alike = get_close_matches(name, current, n=1)
            hint = f"did you mean {alike[0]}?" if alike else f"`howhard options {study.slug}` lists them"
            raise HowhardError(f"there is no option named {name!r}; {hint}")
        values[name] = _value(form.fields[name], name, text)
    form.data = values | {form.add_initial_prefix(name): value for name, value in current.items()}  # as the page posts
    if not form.is_valid():
        faults = "; ".join(_fault(form, name) for name in form.errors)
        raise HowhardError(" ".join(f"nothing was changed: {faults}".split()))
    form.apply()
    finish_judging(study)


def _value(field: forms.Field, name: str, text: str) -> str | bool:
    if text != text.encode(errors="replace").decode():
        raise HowhardError(f"nothing was changed: {name}: this is not UTF-8 text")
    if isinstance(field, forms.BooleanField):  # a checkbox would take any word, "no" too, for a tick
        if text.lower() not in _SWITCH:
            raise HowhardError(f"nothing was changed: {name}: give true or false, not {text!r}")
        return _SWITCH[text.lower()]
    is_empty_number = isinstance(field, forms.IntegerField) and text.lower() in ("null", "none")
    return "" if is_empty_number else text


def _fault(form: OptionsForm, name: str) -> str:
    fault = " ".join(problems(form[name]) if name in form.fields else map(str, form.errors[name])).rstrip(".")
    if isinstance(field := form.fields.get(name), forms.ChoiceField):
        choices: Any = field.choices
        fault += f" ({', '.join(str(value) for value, _ in choices if value)})"
    return f"{name}: {fault}" if field else fault
