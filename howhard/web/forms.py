"""Forms that are made from a dataclass of settings."""

from collections.abc import Mapping
from dataclasses import Field
from typing import Any

from django import forms

from howhard.errors import HowhardError
from howhard.web.filters import sentence


class SettingsForm(forms.Form):
    """A form with a field for each setting. One left empty keeps its default."""

    def add_setting(self, setting: Field, about: str = "", choices: Mapping[str, str] | None = None) -> None:
        """`choices` replace the setting's own. `about` replaces its description, and must then give the default."""
        rules, default, text = setting.metadata, setting.default, about or setting.metadata["help"].rstrip(".")
        shared: dict[str, Any] = {"required": False, "help_text": f"{text[0].upper()}{text[1:]}."}
        if isinstance(default, str):
            labels = choices or {name: name for name in rules["choices"]}
            self.fields[setting.name] = forms.ChoiceField(choices=list(labels.items()), **shared)
        else:
            number = forms.IntegerField if isinstance(default, int) else forms.FloatField
            widget = forms.NumberInput({} if about else {"placeholder": f"{default:g}"})
            limits: dict[str, Any] = {"min_value": rules["least"], "max_value": rules["most"]}
            self.fields[setting.name] = number(widget=widget, **limits, **shared)

    def given(self) -> dict[str, Any]:
        """The values of the fields that were filled in."""
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}

    def check(self) -> None:
        """Raises now the HowhardError that the worker would raise after the wait."""
        raise NotImplementedError

    def clean(self) -> None:
        try:
            if not self.errors:
                self.check()
        except HowhardError as error:
            self.add_error(None, sentence(str(error)))
